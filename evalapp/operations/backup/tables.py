"""Reads and fills the database's tables, through the models as they were at a backup's time."""

import base64
import math
from collections.abc import Collection, Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, F, Field, JSONField, Model, TextField
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from evalapp.operations.backup.format import Heading, Record
from evalapp.operations.schema import Migration
from labeling import sql

_RECORDS_PER_READ = 32  # This is small because a record may be a megabyte of an upload.
_CHARACTERS_PER_WRITE = 2**20  # roughly
_NUMBER_SIZE = 20  # what a value that is no text counts for, in characters
# These hold copies of rows for an hour. They are restored empty, and a program starts its job anew.
_LEFT_EMPTY = ("files_documentjob", "files_resultpiece")


class Table:
    def __init__(self, model: type[Model]) -> None:
        self._model = model
        self.name = model._meta.db_table
        self.quoted_name = connection.ops.quote_name(self.name)
        stored = (field for field in model._meta.local_concrete_fields if not field.generated)
        self.fields: dict[str, Field[Any, Any]] = {field.column: field for field in stored}
        self._primary_key = model._meta.pk

    def heading(self) -> Heading:
        return Heading(table=self.name, columns=list(self.fields), last_id=self._last_id())

    def records(self) -> Iterator[Record]:
        if self.name in _LEFT_EMPTY:
            return iter(())
        # JSON goes as its text, which keeps every digit, and its null apart from SQL's.
        columns = (
            Cast(field.attname, TextField()) if isinstance(field, JSONField) else F(field.attname)
            for field in self.fields.values()
        )
        in_order = self._model._base_manager.order_by(self._primary_key.attname)
        records = in_order.values_list(*columns)
        return (list(map(_as_json, record)) for record in records.iterator(_RECORDS_PER_READ))

    def fill(self, heading: Heading, records: Iterable[Record]) -> int:
        """Inserts with SQL, because a model would put the present time in place of a stored one."""
        database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for every value.
        fields = [self.fields[name] for name in heading.columns]
        columns = ", ".join(map(connection.ops.quote_name, heading.columns))
        insert = f"INSERT INTO {self.quoted_name} ({columns}) VALUES {sql.slots(fields)}"

        def for_database(record: Record) -> Record:
            values = []
            for field, value in zip(fields, record, strict=True):
                if value is not None and not isinstance(field, JSONField):
                    value = field.get_db_prep_save(field.to_python(value), database)
                values.append(value)
            return values

        count = 0
        with connection.cursor() as cursor:
            for batch in _batches(records):
                cursor.executemany(insert, [for_database(record) for record in batch])
                count += len(batch)
        if heading.last_id:
            self._set_last_id(heading.last_id)
        return count

    def _last_id(self) -> int | None:
        """The last id given out. It is backed up so that a deleted record's id is never reused."""
        if not isinstance(self._primary_key, AutoField):
            return None
        if connection.vendor == "sqlite":
            result = sql.run("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", self.name)
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            result = sql.run(query, self.quoted_name, self._primary_key.column)
        last_id: int | None = result[0][0]
        return last_id

    def _set_last_id(self, last_id: int) -> None:
        if connection.vendor == "sqlite":
            sql.run("DELETE FROM sqlite_sequence WHERE name = %s", self.name)
            sql.run("INSERT INTO sqlite_sequence VALUES (%s, %s)", self.name, last_id)
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            sql.run(query, self.quoted_name, self._primary_key.column, last_id)


def tables_after(migrations: Collection[Migration]) -> list[Table]:
    """The tables of a database to which exactly these migrations have been applied."""
    apps = MigrationLoader(None).graph.make_state(list(migrations)).apps
    models = apps.get_models(include_auto_created=True)
    tables = (Table(model) for model in models if model._meta.managed and not model._meta.proxy)
    return sorted(tables, key=lambda table: table.name)


def _as_json(value: object) -> object:
    """A form of the value that JSON can hold, and that its field's `to_python` reads back."""
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
        case UUID() | Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            return str(value)
    return value


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += sum(len(value) if isinstance(value, str) else _NUMBER_SIZE for value in record)
        if size > _CHARACTERS_PER_WRITE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
