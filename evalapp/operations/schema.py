"""Which migrations a database has had, and giving it the rest."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from evalapp.locks import exclusively
from evalapp.logs import cause
from labeling.errors import InputError

Migration = tuple[str, str]  # its app and its name


def migrate() -> None:
    with explaining("The database cannot be opened"), sole_migrator():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def applied() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def known() -> list[Migration]:
    return sorted(MigrationLoader(None).graph.nodes)


def unknown(migrations: Collection[Migration]) -> list[str]:
    """The names of those that only a newer version has."""
    return [".".join(one) for one in sorted({*migrations} - {*known()})]


def require_known_schema() -> None:
    if newer := unknown(applied()):
        raise InputError(f"A newer evalapp has migrated the database, to {newer[-1]}.")


def sole_migrator() -> AbstractContextManager[None]:
    return exclusively("migrate")


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise InputError(f"{failure}: {cause(error)}") from error
