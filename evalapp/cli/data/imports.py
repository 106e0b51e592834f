"""The commands `imports` and `undo-import`."""

from argparse import Namespace
from dataclasses import asdict

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_json,
    console,
    print_json,
    table,
    warn,
)
from evalapp.files.imports.losses import WouldLoseWork
from evalapp.files.imports.undoing import ListedImport, imports_of, undo
from labeling.audit.log import COMMAND_LINE
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "imports", imports)
    parser.add_argument("dataset")
    add_json(parser)

    parser = add_command(commands, "undo-import", undo_import)
    parser.add_argument("dataset")
    parser.add_argument("number", type=int, nargs="?", help="from `imports`; default: the last")
    parser.add_argument("--force", action="store_true", help="even if work done since is lost")


def imports(options: Namespace) -> None:
    """List the imports into a dataset, the last one first."""
    imported = imports_of(dataset_named(options.dataset))
    if options.json:
        print_json({"imports": [_as_json(listed) for listed in imported]})
        return
    shown = table("Import", "File", "Time", "Added", "Updated", "Stored rows got")
    for listed in imported:
        shown.add_row(
            str(listed.of.pk),
            _title(listed),
            listed.of.created.isoformat(timespec="seconds"),
            str(listed.added),
            str(listed.updated),
            str(listed.changes),
        )
    console().print(shown)


def _as_json(listed: ListedImport) -> dict[str, object]:
    return {
        "import": listed.of.pk,
        "file": listed.of.file_name,
        "time": listed.of.created.isoformat(timespec="seconds"),
        "added": listed.added,
        "updated": listed.updated,
        "changes": asdict(listed.changes) if listed.receipt.has_journal else None,
        "annotator": listed.receipt.annotator or None,
        "partly_undone": listed.is_partly_undone,
    }


def _title(listed: ListedImport) -> str:
    annotator = f", the sheet of {listed.receipt.annotator}" if listed.receipt.annotator else ""
    unfinished = " (partly undone: undo it again)" if listed.is_partly_undone else ""
    return listed.of.file_name + annotator + unfinished


def undo_import(options: Namespace) -> None:
    """Take an import back: delete the rows that it added, and restore those that it changed."""
    dataset = dataset_named(options.dataset)
    matching = [listed for listed in imports_of(dataset) if options.number in (None, listed.of.pk)]
    if not matching:
        raise InputError(f"{dataset} has no such import. `evalapp imports` lists them.")
    chosen = matching[0]
    try:
        undone = undo(chosen.of, force=options.force, by=COMMAND_LINE)
    except WouldLoseWork as losses:
        raise InputError(f"{losses} Nothing was undone. Add --force to undo it anyway.") from losses
    if chosen.caveat:
        warn(chosen.caveat)
    print(f"Undid the import of {chosen.of.file_name}. Rows in {dataset}: {undone}")
