"""Reading a backup into an empty database, in one transaction."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from evalapp.home import replace_secret_key
from evalapp.logs import cause
from evalapp.operations import schema
from evalapp.operations.backup import format
from evalapp.operations.backup.tables import tables_after
from labeling import sql
from labeling.errors import InputError

T = TypeVar("T")

_MIGRATIONS = MigrationRecorder.Migration._meta.db_table
# What an installation comes to hold without anybody's work: by table, the condition.
_UNASKED = {
    _MIGRATIONS: "TRUE",
    "auth_permission": "TRUE",
    "django_content_type": "TRUE",
    "judging_judge": "kind = 'local'",
    "judging_worker": "TRUE",
}


def restore(file: IO[bytes], pause: Callable[[], T]) -> tuple[format.Header, dict[str, int], T]:
    """The backup's own schema is built and filled, and then migrated as an upgrade would.

    `pause` runs before the commit, so a worker that is already running never sees work to do.
    """
    header = format.verified_header(file)
    _require_usable(header)
    with schema.explaining("Nothing was restored"), schema.sole_migrator():
        schema.require_known_schema()
        _require_empty()  # before any lock, which would hold up those who work in it
        with _all_or_nothing():
            _drop_tables()
            _migrate(header.migrations)
            counts = _fill(header, file)
            _migrate(schema.known())
            schema.finish_marked_work()
            paused = pause()
            # Before the commit: an empty database can have any key, and a full one only this.
            if header.secret_key != settings.SECRET_KEY:
                replace_secret_key(settings.HOME, header.secret_key)
    return header, counts, paused


def _require_usable(header: format.Header) -> None:
    if newer := schema.unknown(header.migrations):
        raise InputError(
            f"The backup is of a newer evalapp ({header.version}, with the migration {newer[-1]}). "
            "Upgrade, then restore it."
        )
    if os.environ.get("EVALAPP_SECRET_KEY") and header.secret_key != settings.SECRET_KEY:
        raise InputError(
            "EVALAPP_SECRET_KEY is not the backup's, so stored keys of judges could not be read "
            "and placeholders would change. Set it to the `secret_key` that "
            "`gzip -dc FILE | head -1` shows."
        )


def _require_empty() -> None:
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names():
            table, unasked = connection.ops.quote_name(name), _UNASKED.get(name, "FALSE")
            cursor.execute(f"SELECT 1 FROM {table} WHERE NOT ({unasked}) LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    f"The database is not empty: {name} holds records. "
                    "Restore into a new EVALAPP_HOME, or a new database at DATABASE_URL."
                )


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    """SQLite can change tables in a transaction only if foreign keys were switched off before."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def _drop_tables() -> None:
    """Any command may have migrated the database past the backup."""
    if not (tables := [table.quoted for table in tables_after(schema.applied())]):
        return
    with connection.schema_editor() as editor:
        if connection.vendor == "postgresql":
            editor.execute(f"LOCK TABLE {', '.join(tables)}")
        _require_empty()  # now that nobody can write
        for table in (*tables, _MIGRATIONS):
            editor.execute(editor.sql_delete_table % {"table": table})


def _migrate(targets: list[schema.Migration]) -> None:
    executor = MigrationExecutor(connection, progress_callback=_as_if_committed)
    graph, applied = executor.loader.graph, executor.loader.applied_migrations
    steps = dict.fromkeys(step for one in targets for step in graph.forwards_plan(one))
    executor.migrate(targets, [(graph.nodes[step], False) for step in steps if step not in applied])


def _as_if_committed(action: str, *_: object) -> None:
    """PostgreSQL alters no table with checks outstanding, and a migration may undefer a check."""
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _fill(header: format.Header, file: IO[bytes]) -> dict[str, int]:
    tables, counts = {table.name: table for table in tables_after(header.migrations)}, {}
    with connection.cursor() as cursor:
        for table in tables.values():  # the backup has its own copy of what a migration put there
            cursor.execute(f"DELETE FROM {table.quoted}")
    for heading, records in format.sections(file):
        found = tables.pop(heading.table, None)
        if found is None or sorted(heading.columns) != sorted(found.fields):
            raise InputError(format.DAMAGED)
        with _blaming(found.name):
            counts[found.name] = found.fill(heading, records)
    if tables:
        raise InputError(format.DAMAGED)
    connection.check_constraints()
    if connection.vendor == "postgresql":
        sql.run("ANALYZE")  # or the first pages would be planned for empty tables
    return counts


@contextmanager
def _blaming(table: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        raise InputError(f"The database refuses a record of {table}: {cause(error)}") from error
    except (ValueError, TypeError, ValidationError) as error:
        raise InputError(format.DAMAGED) from error
