"""Writes a backup of the database as it is at one moment, while people go on working."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import IO, Final

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from evalapp.judging.endpoints.keys import decrypt
from evalapp.operations import schema
from evalapp.operations.backup import format
from evalapp.operations.backup.tables import tables_after
from labeling import sql
from labeling.audit.log import Kind, record
from labeling.errors import InputError

_AS_FOR_THE_SERVER = "Set EVALAPP_HOME and DATABASE_URL as they are for the server."
_HOLDS_WORK: Final = """
    SELECT 1 FROM accounts_user UNION ALL SELECT 1 FROM datasets_dataset
    UNION ALL SELECT 1 FROM judging_judge WHERE kind != 'local' LIMIT 1"""


def back_up(out: IO[bytes]) -> dict[str, int]:
    """Returns each table's count of records. It migrates nothing, so it can precede an upgrade."""
    with schema.explaining("The database cannot be read"), ExitStack() as reading:
        with schema.migration_lock():
            schema.require_known_schema()
            _require_an_installation()
            header = format.Header(
                version=version("evalapp"),
                made=timezone.now(),
                secret_key=settings.SECRET_KEY,
                migrations=schema.applied_migrations(),
            )
            tables = tables_after(header.migrations)
            reading.enter_context(_snapshot([table.quoted_name for table in tables]))
        sections = ((table.heading(), table.records()) for table in tables)
        return format.write(out, header, sections)


def _require_an_installation() -> None:
    """Refuses a mistyped EVALAPP_HOME, which has just got an empty database and a new key."""
    if "judging_judge" not in connection.introspection.table_names() or not sql.run(_HOLDS_WORK):
        raise InputError(
            f"There is nothing to back up: {connection.settings_dict['NAME']} holds no person, "
            f"dataset or judge. {_AS_FOR_THE_SERVER}"
        )
    if connection.vendor == "sqlite" or os.environ.get("EVALAPP_SECRET_KEY"):
        return
    stored_keys = sql.run("SELECT encrypted_key FROM judging_judge WHERE encrypted_key != ''")
    if stored_keys and not any(decrypt(key) for (key,) in stored_keys):
        raise InputError(
            f"The secret key in {settings.HOME} opens none of the judges' stored keys, so it "
            f"belongs to another database. {_AS_FOR_THE_SERVER}"
        )


def note_in_audit_log(text: str) -> None:
    """Does nothing while migrations are missing, since this version's log may need them."""
    if schema.applied_migrations() == schema.known_migrations():
        record(Kind.EXPORT, text)


@contextmanager
def _snapshot(tables: list[str]) -> Iterator[None]:
    """Every query inside sees the same moment, and no writer waits for it."""
    if connection.vendor == "sqlite":
        # `atomic` is set up to take SQLite's only write lock, so it cannot be used here.
        sql.run("BEGIN DEFERRED")
        try:
            sql.run("SELECT COUNT(*) FROM sqlite_master")  # The first read fixes the moment.
            yield
        finally:
            connection.connection.rollback()
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # A pipe may be slow.
        # These locks stop only migrations. A table that one rewrote would look empty from here.
        for table in tables:
            cursor.execute(f"LOCK TABLE {table} IN ACCESS SHARE MODE")
        yield
