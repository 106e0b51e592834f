"""The parser of all commands, and what happens before any of them."""

import argparse
import gc
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version

from evalapp.logs import cause
from evalapp.operations.schema import migrate
from evalapp.work.outages import OUTAGE
from labeling.datasets.models import Import
from labeling.errors import InputError
from labeling.text.storable import require_storable

# The commands of each module, in the order of the help. To start sooner, the program imports only
# the module of the command that it is given.
MODULES = {
    "admin.serving": ("demo", "serve", "worker"),
    "admin.people": ("user",),
    "admin.tokens": ("token",),
    "data.import_rows": ("import",),
    "data.datasets": ("dataset", "audit"),
    "data.own_questions": ("question",),
    "data.exports": ("export", "import-labels"),
    "data.imports": ("imports", "undo-import"),
    "data.confident": ("confident",),
    "admin.judges": ("judge", "currency"),
    "evaluate.metrics": ("metrics", "prompts", "export-metric", "diff"),
    "evaluate.scoring": ("run", "replay"),
    "evaluate.agreement": ("agreement",),
    "evaluate.kinds": ("kind", "notes"),
    "evaluate.report": ("report",),
    "evaluate.deciding": ("decide",),
    "evaluate.declines": ("declines",),
    "evaluate.calibrating": ("calibrate", "recalibrate", "pin", "bad-answer"),
    "evaluate.snapshots": ("snapshot",),
    "evaluate.controls": ("controls",),
    "evaluate.aligning": ("align",),
    "evaluate.gate": ("gate", "export-tests"),
    "data.watching": ("sampling", "trend"),
    "data.traces": ("traces", "phoenix"),
    "data.masking": ("masking",),
    "admin.backups": ("backup", "restore"),
    "admin.doctor": ("doctor",),
}


def _parser() -> argparse.ArgumentParser:
    """Of all commands, for the help and for the error that lists them."""
    return _parser_of(MODULES)


def _parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    command = arguments[0] if arguments else ""
    modules = [module for module, commands in MODULES.items() if command in commands]
    return _parser_of(modules) if modules else _parser()


def _parser_of(modules: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalapp",
        description="Label RAG answers, score them with Ragas and DeepEval, and compare the two.",
    )
    parser.add_argument("--version", action="version", version=version("evalapp"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in modules:
        import_module(f"evalapp.cli.{module}").add_commands(commands)
    return parser


def dispatch(arguments: Sequence[str]) -> int:
    options = _parser_for(arguments).parse_args(arguments)
    _start_collecting()
    _require_storable_text(options)
    # After each query, a thread may wait this long to run again, while it holds a database lock.
    sys.setswitchinterval(0.001)
    if getattr(options, "migrates", True):
        migrate()
        with suppress(*OUTAGE):  # On a full disk, a command that only reads must still work.
            _take_back_killed_imports()
    try:
        return options.command(options) or 0
    except OUTAGE as error:
        raise InputError(f"The database failed: {cause(error)}") from error


def _start_collecting() -> None:
    """What the imports have made is never garbage, so no collection needs to walk it."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def _take_back_killed_imports() -> None:
    """The code of imports is slow to load, so it is loaded only if an import is unfinished."""
    if Import.objects.filter(published=False).exists():
        from evalapp.files.imports.journal.all_or_nothing import take_back_killed_imports

        take_back_killed_imports()


def _require_storable_text(options: argparse.Namespace) -> None:
    for name, value in vars(options).items():
        if isinstance(value, str):
            try:
                require_storable(value)
            except ValueError as error:
                raise InputError(f"The {name} {error}.") from error
