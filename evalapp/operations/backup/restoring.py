"""Restores a backup into an empty database, in one transaction."""

import os
from collections.abc import Callable
from typing import IO, TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from evalapp.comparison.analysis.storage import triggers
from evalapp.home import replace_secret_key
from evalapp.logs import cause
from evalapp.operations import schema
from evalapp.operations.backup import format
from evalapp.operations.backup.tables import tables_after
from labeling import sql
from labeling.errors import InputError

Paused = TypeVar("Paused")

_MIGRATIONS = MigrationRecorder.Migration._meta.db_table
# An empty installation has these records too. Each table has the SQL condition that selects them.
_AUTOMATIC_RECORDS = {
    _MIGRATIONS: "TRUE",
    "auth_permission": "TRUE",
    "comparison_changecount": "TRUE",
    "django_content_type": "TRUE",
    "judging_judge": "kind = 'local'",
    "judging_worker": "TRUE",
}


def restore(
    file: IO[bytes], pause: Callable[[], Paused]
) -> tuple[format.Header, dict[str, int], Paused]:
    """Builds and fills the backup's own schema, and then migrates it as an upgrade would.

    `pause` runs before the commit, so a worker that is already running never sees work to do.
    Returns the header, the number of records in each table, and what `pause` returned.
    """
    header = format.verified_header(file)
    _require_usable(header)
    with schema.explaining("Nothing was restored"), schema.migration_lock():
        schema.require_known_schema()
        _require_empty()  # This comes before any lock, which would hold up a database in use.
        # SQLite can change tables in a transaction only if foreign keys were switched off before.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _drop_tables()
            _migrate(header.migrations)
            counts = _fill(header, file)
            _migrate(schema.known_migrations())
            triggers.create()
            schema.finish_marked_work()
            paused = pause()
            # The key is replaced before the commit. If the commit then fails, the database is
            # empty, and works with any key. A restored database works only with this key.
            if header.secret_key != settings.SECRET_KEY:
                replace_secret_key(settings.HOME, header.secret_key)
    return header, counts, paused


def _require_usable(header: format.Header) -> None:
    if newer := schema.unknown_migrations(header.migrations):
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
            table = connection.ops.quote_name(name)
            is_automatic = _AUTOMATIC_RECORDS.get(name, "FALSE")
            cursor.execute(f"SELECT 1 FROM {table} WHERE NOT ({is_automatic}) LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    f"The database is not empty: {name} holds records. "
                    "Restore into a new EVALAPP_HOME, or a new database at DATABASE_URL."
                )


def _drop_tables() -> None:
    """Even an empty database has tables if a command has run, and they may be too new."""
    tables = [table.quoted_name for table in tables_after(schema.applied_migrations())]
    if not tables:
        return
    with connection.schema_editor() as editor:
        if connection.vendor == "postgresql":
            editor.execute(f"LOCK TABLE {', '.join(tables)}")
        _require_empty()  # Someone may have written since the first check, but now nobody can.
        for table in (*tables, _MIGRATIONS):
            editor.execute(editor.sql_delete_table % {"table": table})


def _migrate(targets: list[schema.Migration]) -> None:
    executor = MigrationExecutor(connection, progress_callback=_check_deferred_constraints)
    graph = executor.loader.graph
    steps = dict.fromkeys(step for target in targets for step in graph.forwards_plan(target))
    missing = [step for step in steps if step not in executor.loader.applied_migrations]
    executor.migrate(targets, plan=[(graph.nodes[step], False) for step in missing])  # forwards


def _check_deferred_constraints(action: str, *_: object) -> None:
    """Does after each migration what its commit would do, had it a transaction of its own.

    PostgreSQL alters no table with checks outstanding, and a migration may undefer a check.
    """
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _fill(header: format.Header, file: IO[bytes]) -> dict[str, int]:
    unfilled = {table.name: table for table in tables_after(header.migrations)}
    counts = {}
    with connection.cursor() as cursor:
        for table in unfilled.values():  # The backup has its own copy of what a migration added.
            cursor.execute(f"DELETE FROM {table.quoted_name}")
    for heading, records in format.read_sections(file):
        if heading.table not in unfilled:
            raise InputError(format.DAMAGED)
        table = unfilled.pop(heading.table)
        if sorted(heading.columns) != sorted(table.fields):
            raise InputError(format.DAMAGED)
        try:
            counts[table.name] = table.fill(heading, records)
        except (DataError, IntegrityError) as error:
            message = f"The database refuses a record of {table.name}: {cause(error)}"
            raise InputError(message) from error
        except (ValueError, TypeError, ValidationError) as error:
            raise InputError(format.DAMAGED) from error
    if unfilled:
        raise InputError(format.DAMAGED)
    connection.check_constraints()
    if connection.vendor == "postgresql":
        sql.run("ANALYZE")  # Otherwise the first queries would be planned for empty tables.
    return counts
