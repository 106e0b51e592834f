"""The command `import`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_json,
    add_rag_version,
    print_json,
    print_to_stderr,
    warn,
)
from evalapp.cli.shared.reading import add_reading_flags, row_file
from evalapp.cli.shared.whole_file import whole_file
from evalapp.files.formats.entries import Entry
from evalapp.files.imports import rejects
from evalapp.files.imports.importing import import_file
from evalapp.files.rows.earlier_turns import EarlierTurns
from evalapp.files.rows.row_file import RowFile
from evalapp.masking.policy import masker_for_files
from evalapp.own_questions.in_files import question_keys
from labeling.errors import InputError

_TELL_EVERY = 20_000  # rows


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "import", import_)
    parser.add_argument("file", type=Path)
    parser.add_argument("--dataset", required=True, metavar="D", help="made if it is new")
    add_reading_flags(parser)
    about = "JSON with each row's earlier turns, as a list of messages under the row's id"
    parser.add_argument("--turns", type=Path, metavar="FILE", help=about)
    add_rejects(parser)
    parser.add_argument("--mask", action="store_true", help="mask personal data in every text")
    parser.add_argument("--picked", action="store_true", help="the labelled rows are no sample")
    parser.add_argument("--model-labelled", action="store_true", help="let a model's labels count")
    add_rag_version(parser, "give every row this version")
    add_json(parser)


def add_rejects(parser: ArgumentParser) -> None:
    about = "store the good rows, and write the others here as .csv or else JSON Lines"
    parser.add_argument("--rejects", type=Path, metavar="FILE", help=about)


def import_(options: Namespace) -> None:
    """Read rows, with their labels and scores, from CSV, TSV, xlsx, xls, ods, JSON or Parquet."""
    if options.rejects and options.rejects.resolve() == options.file.resolve():
        raise InputError("The rejected rows would overwrite the file itself. Name another.")
    file = row_file(options.file, options, options.rag_version, question_keys(options.dataset))
    file.earlier_turns = EarlierTurns(options.turns) if options.turns else None
    import_and_report(file, options)


def import_and_report(file: RowFile, options: Namespace, warnings: Sequence[str] = ()) -> None:
    """`warnings` come from making the file, and are printed before those of the import."""
    file.masker = masker_for_files(options.dataset) if options.mask else None
    imported = import_file(
        file,
        options.dataset,
        picked=options.picked,
        model_labelled=options.model_labelled,
        keep_rejects=partial(_write_rejects, options.rejects) if options.rejects else None,
        progress=_tell_progress,
    )
    imported.warnings = [*warnings, *imported.warnings]
    if options.json:
        document = {
            "added": imported.added,
            "updated": imported.updated,
            "unchanged": imported.unchanged,
            "warnings": imported.warnings,
            "changes": asdict(imported.changes),
        }
        if options.rejects:
            document["rejected"] = imported.rejected
        print_json(document)
        return
    warn(*imported.warnings)
    print(f"Rows in {imported.dataset}: {imported}")


def _tell_progress(done: int, total: int | None) -> None:
    if done and done % _TELL_EVERY == 0:
        print_to_stderr(
            f"Stored {done:,} of {total:,} rows." if total else f"Checked {done:,} rows."
        )


def _write_rejects(path: Path, rejected: list[Entry]) -> None:
    if not rejected:
        return
    write = rejects.write_csv if path.suffix.lower() == ".csv" else rejects.write_jsonl
    with whole_file(path) as out:
        write(rejected, out)
    for problem in rejects.describe_problems(rejected):
        print_to_stderr(f"Rejected: {problem}")
    print_to_stderr(f"Wrote {path}.")
