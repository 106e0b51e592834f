"""The commands `gate` and `export-tests`."""

import hashlib
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_json,
    add_rag_version,
    integer_between,
    print_json,
    print_to_stderr,
    warn,
    write_text,
    write_texts,
)
from evalapp.cli.shared.reading import add_reading_flags, row_file
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.cli.shared.whole_file import is_stream
from evalapp.comparison.declines.phrases import phrases_of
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
    parser = add_command(commands, "gate", run_gate)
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
        type=integer_between(1, starting.MAX_CONCURRENCY),
        default=starting.CONCURRENCY,
        metavar="N",
    )
    flag("--max-cost", type=float, metavar="X", help="of each run; the gate fails there")
    add_seen_by(parser)
    add_json(parser)
    add_reading_flags(parser)

    parser = add_command(commands, "export-tests", export_tests)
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


def run_gate(options: Namespace) -> int:
    """Score a dataset or a file of answers, and exit with 1 unless they meet every requirement."""
    dataset = Dataset.objects.filter(name=options.rows.strip()).first()
    if dataset is None and not Path(options.rows).is_file():
        _refuse_name(options.rows)
    readers = Readers(options)
    gate = _build_gate(options, dataset_named(options.against) if options.against else dataset)
    if (
        gate.baseline
        and gate.baseline.dataset == dataset
        and options.rag_version in (None, options.baseline)
    ):
        raise InputError("With --baseline, name the version to hold against it: --rag-version V.")
    # If this run breaks off, CI must not show the files of the last one.
    for stale in (options.junit, options.markdown):
        if stale and stale.is_file():
            with suppress(OSError):  # the real write will name the cause
                stale.write_bytes(b"")
    decision = _decide(gate, dataset, options) if dataset else _decide_file(gate, options)
    readers.saw_scores_of(row.pk for row in decision.rows)
    if options.json:
        print_json(as_json(decision))
    else:
        print(as_text(decision))
    if options.junit:
        write_text(options.junit, as_junit(decision))
    if options.markdown:
        write_text(options.markdown, as_markdown(decision))
    if options.save:
        _save(gate, decision, options.save)
    return int(not decision.passed)


def _decide(gate: Gate, dataset: Dataset, options: Namespace) -> Decision:
    rows = Rows.of(dataset, options.rag_version)
    if started := gate.start(rows, options.concurrency, options.max_cost):
        waiting.wait(*started)
    return gate.decide(rows, started)


def _decide_file(gate: Gate, options: Namespace) -> Decision:
    """The file gets a dataset of its own, so that no other file's rows count."""
    file = row_file(Path(options.rows), options)
    name = _dataset_name(file)
    is_new = not Dataset.objects.filter(name=name).exists()
    try:
        imported = import_file(file, name)
    except NoRows:
        return Decision.without_rows(file.name)
    warn(*imported.warnings)
    try:
        return _decide(gate, imported.dataset, options)
    except InputError:
        if is_new and not Run.objects.filter(dataset=imported.dataset).exists():
            imported.dataset.delete()
        raise


def _dataset_name(file: RowFile) -> str:
    """The same content, read in the same way, gives the same name and so reuses its scores."""
    try:
        with file.path.open("rb") as opened:
            content = hashlib.file_digest(opened, "sha256")
    except OSError as error:
        raise InputError(f"Cannot read {file.path}: {error.strerror}.") from error
    content.update(repr(replace(file, path=Path())).encode())
    return f"{file.name[:150].strip()} {content.hexdigest()[:8]}"


def _save(gate: Gate, decision: Decision, path: Path) -> None:
    if decision.stops:
        print_to_stderr(f"{path} was not written, since the gate did not get its scores.")
    elif gate.against_baseline and not decision.passed:
        print_to_stderr(f"{path} was not written, since rows that fail the gate are no baseline.")
    else:
        write_text(path, config.as_text(gate))


def _refuse_name(name: str) -> None:
    """Raises the error for an unknown dataset, and adds that there is no such file either."""
    try:
        dataset_named(name)
    except InputError as error:
        raise InputError(f"There is no file {name!r}. {error}") from error


def _build_gate(options: Namespace, source: Dataset | None) -> Gate:
    gate = config.load(options.config, options.judge, source) if options.config else Gate([])
    saved_judges = (saved.choice.judge.name for saved in gate.requirements if saved.choice)
    judge_name = options.judge or next(saved_judges, None)
    gate.requirements += _requirements(options.require, judge_name, source)
    if options.allow_unscored is not None:
        gate.allowance = Allowance.read(options.allow_unscored.strip())
    if options.baseline is not None:
        if source is None:
            raise InputError("A baseline is a RAG version of a dataset. Name it with --against.")
        gate.baseline = Rows.of(source, options.baseline)
    gate.add_decline_phrases(phrases_of(source) if source else [])
    gate.sets_baseline = bool(options.save)
    gate.check_input()
    return gate


def _requirements(
    texts: list[str], judge_name: str | None, source: Dataset | None
) -> list[Requirement]:
    rules = [parse_rule(text) for text in texts]
    judge = judge_named(judge_name) if judge_name else None
    return [resolve(rule, judge, source) for rule in rules]


def export_tests(options: Namespace) -> None:
    """Write the labelled rows as pytest tests, with their data and metrics in files beside them."""
    if is_stream(options.out):
        raise InputError("The tests are several files in one folder, so --out must name a file.")
    dataset = dataset_named(options.dataset)
    if not (requirements := _requirements(options.require, options.judge, dataset)):
        raise InputError("Give --judge, and at least one --require.")
    for requirement in requirements:
        if pin := requirement.pin:
            requirement.check_direction(pin)
    row_ids = select_rows(
        dataset, labelled=True, filters={"rag_version": options.rag_version or ""}
    )
    files = as_pytest(options.out.name, row_ids, requirements)
    write_texts({options.out.with_name(name): text for name, text in files.items()})
    record(Kind.EXPORT, "Exported the labelled rows as tests.", dataset)
