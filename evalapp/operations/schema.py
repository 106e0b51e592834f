"""Which migrations a database has had, and giving it the rest."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Final

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from evalapp.home import lock
from evalapp.logs import cause
from labeling import sql
from labeling.errors import InputError

Migration = tuple[str, str]  # its app and its name

_SCHEMA: Final = (2, 0)  # an advisory lock. Those of imports start with 1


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


@contextmanager
def sole_migrator() -> Iterator[None]:
    """The file keeps out this machine's other commands, and PostgreSQL those of other machines."""
    with lock(settings.HOME, "migrate"):
        if connection.vendor != "postgresql":
            yield
            return
        sql.run("SELECT pg_advisory_lock(%s, %s)", *_SCHEMA)
        try:
            yield
        finally:
            sql.run("SELECT pg_advisory_unlock(%s, %s)", *_SCHEMA)


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise InputError(f"{failure}: {cause(error)}") from error
