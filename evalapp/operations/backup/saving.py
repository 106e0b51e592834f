"""Writing a backup of one moment, while people go on working."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import IO

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from evalapp.operations import schema
from evalapp.operations.backup import format
from evalapp.operations.backup.tables import tables_after
from labeling import sql
from labeling.audit.log import Kind, record


def back_up(out: IO[bytes]) -> dict[str, int]:
    """The records of each table. Nothing is migrated, so this can precede an upgrade's changes."""
    with schema.explaining("The database cannot be read"), ExitStack() as reading:
        with schema.sole_migrator():
            schema.require_known_schema()
            header = format.Header(
                version=version("evalapp"),
                made=timezone.now(),
                secret_key=settings.SECRET_KEY,
                migrations=schema.applied(),
            )
            tables = tables_after(header.migrations)
            reading.enter_context(_snapshot([table.quoted for table in tables]))
        return format.write(out, header, ((one.heading(), one.records()) for one in tables))


def note_in_audit_log(text: str) -> None:
    """Unless the database still waits for the migrations that this version's log may need."""
    if schema.applied() == schema.known():
        record(Kind.EXPORT, text)


@contextmanager
def _snapshot(tables: list[str]) -> Iterator[None]:
    """Every query inside sees the same moment, and no writer waits for it."""
    if connection.vendor == "sqlite":
        # Not `atomic`, which takes the one write lock here.
        sql.run("BEGIN DEFERRED")
        try:
            sql.run("SELECT COUNT(*) FROM sqlite_master")  # the first read fixes the moment
            yield
        finally:
            connection.connection.rollback()
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # a pipe may be slow
        # This stops only a migration: a table that one rewrote would look empty from here.
        for table in tables:
            cursor.execute(f"LOCK TABLE {table} IN ACCESS SHARE MODE")
        yield
