"""The parser of all commands, and what happens before any of them."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from evalapp.cli.admin import backups, doctor, judges, people, serving, tokens
from evalapp.cli.data import (
    confident,
    datasets,
    exports,
    import_rows,
    imports,
    masking,
    own_questions,
    traces,
    watching,
)
from evalapp.cli.evaluate import (
    agreement,
    aligning,
    calibrating,
    controls,
    deciding,
    declines,
    gate,
    kinds,
    metrics,
    report,
    scoring,
    snapshots,
)
from evalapp.files.imports.journal.all_or_nothing import take_back_killed_imports
from evalapp.logs import cause
from evalapp.operations.schema import migrate
from evalapp.work.outages import OUTAGE
from labeling.errors import InputError
from labeling.text.storable import require_storable


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalapp",
        description="Label RAG answers, score them with Ragas and DeepEval, and compare the two.",
    )
    parser.add_argument("--version", action="version", version=version("evalapp"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (
        serving,
        people,
        tokens,
        import_rows,
        datasets,
        own_questions,
        exports,
        imports,
        confident,
        judges,
        metrics,
        scoring,
        agreement,
        kinds,
        report,
        deciding,
        declines,
        calibrating,
        snapshots,
        controls,
        aligning,
        gate,
        watching,
        traces,
        masking,
        backups,
        doctor,
    ):
        module.add_commands(commands)
    return parser


def dispatch(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    _require_storable_text(options)
    # After each query, a thread may wait this long to run again, while it holds a database lock.
    sys.setswitchinterval(0.001)
    if getattr(options, "migrates", True):
        migrate()
        with suppress(*OUTAGE):  # On a full disk, a command that only reads must still work.
            take_back_killed_imports()
    try:
        return options.command(options) or 0
    except OUTAGE as error:
        raise InputError(f"The database failed: {cause(error)}") from error


def _require_storable_text(options: argparse.Namespace) -> None:
    for name, value in vars(options).items():
        if isinstance(value, str):
            try:
                require_storable(value)
            except ValueError as error:
                raise InputError(f"The {name} {error}.") from error
