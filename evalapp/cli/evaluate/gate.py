import hashlib
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import (
    Commands,
    add,
    add_json,
    add_rag_version,
    between,
    print_json,
    tell,
    write_text,
)
from evalapp.cli.shared.reading import add_reading, row_file
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.files.imports.checking import NoRows
from evalapp.files.imports.importing import import_file
from evalapp.files.rows.row_file import RowFile
from evalapp.gate import config
from evalapp.gate.checks import Allowance
from evalapp.gate.gating import Decision, Gate, Rows
from evalapp.gate.junit import as_junit
from evalapp.gate.markdown import as_markdown
from evalapp.gate.printing import as_json, as_text
from evalapp.gate.pytest_file import as_pytest
from evalapp.gate.requirements import Requirement, resolve
from evalapp.gate.rules import parse_rule
from evalapp.judging.models import Run
from evalapp.judging.pins.judges import judge_named
from evalapp.judging.runs import starting
from evalapp.judging.runs.selecting import select_rows
from labeling.audit.log import Kind, record
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add(commands, "gate", gate)
    flag = parser.add_argument
    flag("rows", metavar="D|FILE", help="a dataset, or a file of answers")
    _add_requirements(parser)
    flag("--allow-unscored", metavar="N", help="rows without a usable score: a number, or 5%%")
    flag("--baseline", metavar="V", help="the RAG version that SPEC>=baseline is held against")
    flag("--against", metavar="D", help="the dataset with the thresholds and the baseline")
    flag("--config", type=Path, metavar="FILE", help="a gate that --save has written")
    flag("--save", type=Path, metavar="FILE", help="write this gate, with these rows as baseline")
    flag("--junit", type=Path, metavar="FILE")
    flag("--markdown", type=Path, metavar="FILE")
    flag(
        "--concurrency",
        type=between(1, starting.MAX_CONCURRENCY),
        default=starting.CONCURRENCY,
        metavar="N",
    )
    flag("--max-cost", type=float, metavar="X", help="of each run; the gate fails there")
    add_seen_by(parser)
    add_json(parser)
    add_reading(parser)

    parser = add(commands, "export-tests", export_tests)
    parser.add_argument("dataset")
    _add_requirements(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="named test_….py")


def _add_requirements(parser: ArgumentParser) -> None:
    parser.add_argument("--judge", metavar="NAME")
    about = "such as 'SPEC>=0.8', 'SPEC>=calibrated on 90%%' or 'SPEC>=0.8 on mean'"
    parser.add_argument(
        "--require", action="extend", nargs="+", default=[], metavar="RULE", help=about
    )
    add_rag_version(parser)


def gate(options: Namespace) -> int:
    """Score a dataset or a file of answers, and exit with 1 unless they meet every requirement."""
    dataset = Dataset.objects.filter(name=options.rows.strip()).first()
    if dataset is None and not Path(options.rows).is_file():
        _refuse_name(options.rows)
    readers = Readers(options)
    chosen = _gate(options, dataset_named(options.against) if options.against else dataset)
    if (
        chosen.baseline
        and chosen.baseline.dataset == dataset
        and options.rag_version in (None, options.baseline)
    ):
        raise InputError("With --baseline, name the version to hold against it: --rag-version V.")
    for stale in (options.junit, options.markdown):
        if stale and stale.is_file():  # or CI would show the last result if this one breaks off
            with suppress(OSError):  # the real write will name the cause
                stale.write_bytes(b"")
    decision = _decide(chosen, dataset, options) if dataset else _decide_file(chosen, options)
    readers.see(row.pk for row in decision.rows)
    if options.json:
        print_json(as_json(decision))
    else:
        print(as_text(decision))
    for path, write in ((options.junit, as_junit), (options.markdown, as_markdown)):
        if path:
            write_text(path, write(decision))
    if options.save:
        _save(chosen, decision, options.save)
    return int(not decision.passed)


def _decide(chosen: Gate, dataset: Dataset, options: Namespace) -> Decision:
    rows = Rows.of(dataset, options.rag_version)
    if started := chosen.start(rows, options.concurrency, options.max_cost):
        waiting.wait(*started)
    return chosen.decide(rows, started)


def _decide_file(chosen: Gate, options: Namespace) -> Decision:
    """The file gets a dataset of its own, so that no other file's rows count."""
    file = row_file(Path(options.rows), options)
    name = _name_for(file)
    is_new = not Dataset.objects.filter(name=name).exists()
    try:
        imported = import_file(file, name)
    except NoRows:
        return Decision.without_rows(file.name)
    for warning in imported.warnings:
        tell(f"Warning: {warning}")
    try:
        return _decide(chosen, imported.dataset, options)
    except InputError:
        if is_new and not Run.objects.filter(dataset=imported.dataset).exists():
            imported.dataset.delete()
        raise


def _name_for(file: RowFile) -> str:
    try:
        with file.path.open("rb") as opened:
            content = hashlib.file_digest(opened, "sha256")
    except OSError as error:
        raise InputError(f"Cannot read {file.path}: {error.strerror}.") from error
    content.update(repr(replace(file, path=Path())).encode())
    return f"{file.name[:150].strip()} {content.hexdigest()[:8]}"


def _save(chosen: Gate, decision: Decision, path: Path) -> None:
    if decision.stops:
        tell(f"{path} was not written, since the gate did not get its scores.")
    elif chosen.against_baseline and not decision.passed:
        tell(f"{path} was not written, since rows that fail the gate are no baseline.")
    else:
        write_text(path, config.as_text(chosen))


def _refuse_name(name: str) -> None:
    try:
        dataset_named(name)
    except InputError as error:
        raise InputError(f"There is no file {name!r}. {error}") from error


def _gate(options: Namespace, source: Dataset | None) -> Gate:
    chosen = config.load(options.config, options.judge, source) if options.config else Gate([])
    of_file = next((one.choice.judge.name for one in chosen.requirements if one.choice), None)
    chosen.requirements += _requirements(options.require, options.judge or of_file, source)
    if options.allow_unscored is not None:
        chosen.allowance = Allowance.read(options.allow_unscored.strip())
    if options.baseline is not None:
        if source is None:
            raise InputError("A baseline is a RAG version of a dataset. Name it with --against.")
        chosen.baseline = Rows.of(source, options.baseline)
    chosen.sets_baseline = bool(options.save)
    chosen.check_input()
    return chosen


def _requirements(texts: list[str], judge: str | None, source: Dataset | None) -> list[Requirement]:
    rules, chosen = list(map(parse_rule, texts)), judge_named(judge) if judge else None
    return [resolve(rule, chosen, source) for rule in rules]


def export_tests(options: Namespace) -> None:
    """Write the labelled rows as a pytest file that calls DeepEval's assert_test."""
    dataset = dataset_named(options.dataset)
    if not (requirements := _requirements(options.require, options.judge, dataset)):
        raise InputError("Give --judge, and at least one --require.")
    for requirement in requirements:
        if pin := requirement.pin:
            requirement.check_direction(pin)
    row_ids = select_rows(
        dataset, labelled=True, filters={"rag_version": options.rag_version or ""}
    )
    write_text(options.out, as_pytest(row_ids, requirements))
    record(Kind.EXPORT, "Exported the labelled rows as tests.", dataset)
