"""Migrates the database, and refuses a database that a newer evalapp has migrated."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, Error, connection
from django.db.migrations.recorder import MigrationRecorder

from evalapp.comparison.analysis.storage import triggers
from evalapp.judging.models import Pin
from evalapp.logs import cause
from evalapp.work.connections import release_connection
from evalapp.work.locks import exclusively
from labeling.annotation.models import RowState
from labeling.errors import InputError

Migration = tuple[str, str]  # its app and its name


class Outdated(InputError):
    """This program is older than its database, and would misread it or write wrong records."""


def migrate() -> None:
    with explaining("The database cannot be opened"), migration_lock():
        require_known_schema()
        # Even with nothing to do, Django's command would take a fifth of a short command's time.
        if applied_migrations() != known_migrations():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    with explaining("The database cannot be brought up to date"):
        finish_marked_work()


def finish_marked_work() -> None:
    """A migration imports no product code, so it only marks what has to be worked out again."""
    triggers.install()  # A migration that was cut short may have left the database without them.
    # Nearly always nothing is marked, and then the code for it need not be loaded.
    if Pin.objects.filter(is_unnamed=True).exists():
        from evalapp.judging.pins.naming import name_unnamed_pins

        name_unnamed_pins()
    if RowState.objects.filter(is_stale=True).exists():
        from labeling.annotation.leading.actions import settle_stale_rows

        settle_stale_rows()


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


@cache
def known_migrations() -> list[Migration]:
    """The migrations of this version of evalapp. Django's loader would import each of them."""
    return sorted(
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    )


def unknown_migrations(migrations: Collection[Migration]) -> list[str]:
    """The names of those migrations that only a newer version has."""
    return [f"{app}.{name}" for app, name in sorted(set(migrations) - set(known_migrations()))]


def require_known_schema() -> None:
    if newer := unknown_migrations(applied_migrations()):
        raise Outdated(
            f"A newer evalapp has migrated the database, to {newer[-1]}. Upgrade evalapp here too."
        )


def has_become_outdated() -> bool:
    """A running server or worker asks this, since another machine may upgrade the database."""
    try:
        return bool(unknown_migrations(applied_migrations()))
    except Error:  # The database cannot be reached now. The caller will ask again.
        return False
    finally:
        release_connection()


def migration_lock() -> AbstractContextManager[None]:
    return exclusively("migrate")


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Turns a database's error into a message for the user, which begins with `failure`."""
    try:
        yield
    except DatabaseError as error:
        raise InputError(f"{failure}: {cause(error)}") from error
