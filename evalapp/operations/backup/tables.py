"""The tables that some migrations make, read and filled through their models of that time."""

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

_READ = 32  # records at a time. A piece of an upload is a megabyte
_WRITTEN = 2**20  # characters at a time, roughly


class Table:
    def __init__(self, model: type[Model]) -> None:
        self._model, self.name = model, model._meta.db_table
        self.quoted = connection.ops.quote_name(self.name)
        stored = (one for one in model._meta.local_concrete_fields if not one.generated)
        self.fields: dict[str, Field[Any, Any]] = {one.column: one for one in stored}
        self._key = model._meta.pk

    def heading(self) -> Heading:
        return Heading(table=self.name, columns=list(self.fields), last_id=self._last_id())

    def records(self) -> Iterator[Record]:
        # JSON goes as its text, which keeps every digit, and its null apart from SQL's.
        columns = (
            Cast(one.attname, TextField()) if isinstance(one, JSONField) else F(one.attname)
            for one in self.fields.values()
        )
        listed = self._model._base_manager.order_by(self._key.attname).values_list(*columns)
        return ([_plain(value) for value in values] for values in listed.iterator(_READ))

    def fill(self, heading: Heading, records: Iterable[Record]) -> int:
        """In SQL, because a model would put the present time in place of the stored one."""
        database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for every value
        fields = [self.fields[name] for name in heading.columns]
        columns = ", ".join(map(connection.ops.quote_name, heading.columns))
        insert = f"INSERT INTO {self.quoted} ({columns}) VALUES {sql.slots(fields)}"

        def prepared(field: "Field[Any, Any]", value: object) -> object:
            if value is None or isinstance(field, JSONField):
                return value
            return field.get_db_prep_save(field.to_python(value), database)

        count = 0
        with connection.cursor() as cursor:
            for batch in _batches(records):
                values = [[prepared(*pair) for pair in zip(fields, r, strict=True)] for r in batch]
                cursor.executemany(insert, values)  # type: ignore[arg-type]
                count += len(batch)
        if heading.last_id:
            self._set_last_id(heading.last_id)
        return count

    def _last_id(self) -> int | None:
        """It may be past the highest id, and a deleted record's id must not come back."""
        if not isinstance(self._key, AutoField):
            return None
        if connection.vendor == "sqlite":
            found = sql.run("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", self.name)
        else:
            last = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            found = sql.run(last, self.quoted, self._key.column)
        last_id: int | None = found[0][0]
        return last_id

    def _set_last_id(self, last_id: int) -> None:
        if connection.vendor == "sqlite":
            sql.run("DELETE FROM sqlite_sequence WHERE name = %s", self.name)
            sql.run("INSERT INTO sqlite_sequence VALUES (%s, %s)", self.name, last_id)
        else:
            setting = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            sql.run(setting, self.quoted, self._key.column, last_id)


def tables_after(migrations: Collection[Migration]) -> list[Table]:
    apps = MigrationLoader(None).graph.make_state(list(migrations)).apps
    models = apps.get_models(include_auto_created=True)
    tables = (Table(one) for one in models if one._meta.managed and not one._meta.proxy)
    return sorted(tables, key=lambda table: table.name)


def _plain(value: object) -> object:
    """As JSON can hold it, and as its field's `to_python` reads it back."""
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
        size += sum(len(value) if isinstance(value, str) else 20 for value in record)
        if size > _WRITTEN:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
