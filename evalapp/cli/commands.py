"""The parser of all commands, and what happens before any of them."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib.metadata import version

from django.core.management import call_command
from django.db import DatabaseError

from evalapp.cli import (
    calibrating,
    controls,
    data,
    datasets,
    exports,
    figures,
    gate,
    imports,
    judges,
    masking,
    metrics,
    people,
    report,
    scoring,
    serving,
    tokens,
    traces,
    watching,
)
from evalapp.locks import exclusively
from evalapp.outages import OUTAGE
from labeling.errors import InputError
from labeling.text.storable import require_storable


def dispatch(arguments: Sequence[str]) -> int:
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
        data,
        datasets,
        exports,
        imports,
        judges,
        metrics,
        scoring,
        figures,
        report,
        calibrating,
        controls,
        gate,
        watching,
        traces,
        masking,
    ):
        module.add_commands(commands)
    options = parser.parse_args(arguments)
    for name, value in vars(options).items():
        try:
            require_storable(value if isinstance(value, str) else "")
        except ValueError as error:
            raise InputError(f"The {name} {error}.") from error
    # A full collection walks all of Django and the frameworks, and stalls every thread.
    gc.set_threshold(20_000)
    # A thread that holds a lock in the database waits this long for its turn after each query.
    sys.setswitchinterval(0.001)
    migrate()
    try:
        return options.command(options) or 0
    except OUTAGE as error:
        cause = str(error).strip().partition("\n")[0]  # the driver goes on with advice
        raise InputError(f"The database failed: {cause}") from error


def migrate() -> None:
    try:
        with exclusively("migrate"):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except DatabaseError as error:
        raise InputError(f"The database cannot be opened: {str(error).strip()}") from error
