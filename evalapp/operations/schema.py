"""Which migrations a database has had, and giving it the rest."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from django.core.management import call_command
from django.db import DatabaseError, Error, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from evalapp.judging.pins.naming import name_marked_pins
from evalapp.logs import cause
from evalapp.work.connections import let_go
from evalapp.work.locks import exclusively
from labeling.annotation.leading.actions import settle_stale_rows
from labeling.errors import InputError

Migration = tuple[str, str]  # its app and its name


class Outdated(InputError):
    """This program is older than its database, and would misread it or write wrong records."""


def migrate() -> None:
    with explaining("The database cannot be opened"), sole_migrator():
        require_known_schema()
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    with explaining("The database cannot be brought up to date"):
        finish_marked_work()


def finish_marked_work() -> None:
    """A migration imports no product code, so it only marks what has to be worked out again."""
    name_marked_pins()
    settle_stale_rows()


def applied() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


@cache
def known() -> list[Migration]:
    return sorted(MigrationLoader(None).graph.nodes)


def unknown(migrations: Collection[Migration]) -> list[str]:
    """The names of those that only a newer version has."""
    return [".".join(one) for one in sorted({*migrations} - {*known()})]


def require_known_schema() -> None:
    if newer := unknown(applied()):
        raise Outdated(
            f"A newer evalapp has migrated the database, to {newer[-1]}. Upgrade evalapp here too."
        )


def has_become_outdated() -> bool:
    """For a server or a worker, which may outlast an upgrade that another machine makes."""
    try:
        return bool(unknown(applied()))
    except Error:  # The database is away, and the next look will tell.
        return False
    finally:
        let_go()


def sole_migrator() -> AbstractContextManager[None]:
    return exclusively("migrate")


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise InputError(f"{failure}: {cause(error)}") from error
