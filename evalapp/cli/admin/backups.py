"""The commands `backup` and `restore`."""

import os
import shlex
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings

from evalapp.cli.shared.common import Commands, add_command, add_json, print_json, print_to_stderr
from evalapp.operations.backup import pausing, restoring
from evalapp.operations.backup.saving import back_up, note_in_audit_log
from evalapp.production.sampling.daily_runs import pause_rules
from labeling.errors import InputError

_PIPE = Path("-")
_COUNTED_TABLES = {"datasets_row": "rows", "annotation_label": "labels", "judging_score": "scores"}


class Paused(NamedTuple):
    runs: list[int]
    sampling: list[str]  # the names of datasets
    question_sets: list[str]


def add_commands(commands: Commands) -> None:
    for command, pipe in ((backup, "output"), (restore, "input")):
        parser = add_command(commands, command.__name__, command)
        parser.add_argument("file", type=Path, help=f"or - for standard {pipe}")
        parser.set_defaults(migrates=False)
        add_json(parser)


def backup(options: Namespace) -> None:
    """Write the whole database and the secret key to a new, private file, while people work."""
    is_piped = options.file == _PIPE
    if is_piped and (options.json or sys.stdout.isatty()):
        raise InputError("With -, standard output takes the backup alone: redirect it to a file.")
    try:
        with _standard_output() if is_piped else _new_file(options.file) as out:
            counts = back_up(out)
    except OSError as error:
        raise InputError(f"Cannot write {options.file}: {error.strerror}.") from error
    summary = f"Backed up {_describe_counts(counts)}."
    note_in_audit_log(summary)
    print_to_stderr(f"{summary} The backup holds the secret key: keep it private.")
    if options.json:
        print_json({"tables": counts})


def restore(options: Namespace) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup of this or an older version."""
    try:
        with _standard_input() if options.file == _PIPE else options.file.open("rb") as file:
            header, counts, paused = restoring.restore(file, _pause_paid_work)
    except OSError as error:
        raise InputError(f"Cannot restore {options.file}: {error.strerror or error}.") from error
    print_to_stderr(f"Restored {_describe_counts(counts)}, as of {header.made:%Y-%m-%d %H:%M} UTC.")
    _tell_how_to_resume(paused)
    if header.secret_key != settings.SECRET_KEY:
        print_to_stderr(
            f"{settings.HOME} now has the backup's secret key. Restart any server or worker."
        )
    if options.json:
        origin = {"made": header.made.isoformat(), "version": header.version}
        print_json(origin | {"tables": counts, "paused": paused._asdict()})


def _pause_paid_work() -> Paused:
    return Paused(pausing.pause_runs(), pause_rules(), pausing.pause_question_sets())


def _tell_how_to_resume(paused: Paused) -> None:
    if any(paused):
        print_to_stderr(
            "Work in progress is paused, so that no judge is paid until you ask. To go on:"
        )
    for run_id in paused.runs:
        print_to_stderr(f"  evalapp run --resume {run_id}")
    for name in paused.sampling:
        print_to_stderr(f"  evalapp sampling {shlex.quote(name)} --resume")
    for name in paused.question_sets:
        print_to_stderr(f"  Its owner presses Try again on the page of the question set {name!r}.")


def _describe_counts(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{counts.get(table, 0):,} {words}" for table, words in _COUNTED_TABLES.items()
    )


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Yields a file that only its owner can read. It gets its name once it is all on the disk."""
    if path.exists():
        raise InputError(f"{path} exists, and a backup replaces nothing. Name another file.")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as out:
            yield out
            out.flush()
            os.fsync(out)
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _standard_output() -> IO[bytes]:
    # This bypasses `sys.stdout`, which would fail once more at exit if the disk is full.
    return os.fdopen(sys.stdout.fileno(), "wb", closefd=False)


@contextmanager
def _standard_input() -> Iterator[IO[bytes]]:
    """Yields a copy, since a backup is checked in full before any of it is stored."""
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        yield copy
