"""Inserting an import's batches, of which `bulk_create` spends most of the time on each value."""

from collections.abc import Iterable
from operator import attrgetter

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model

from labeling import sql

_AS_THEY_ARE = {str, int, float, bool, type(None)}
_MAX_VALUES = 30_000  # SQLite takes 32,766 in a statement


def insert_all(instances: Iterable[Model]) -> None:
    """For one model, with no `auto_now` field and nothing unsaved to point at. Sets their ids."""
    if not (new := list(instances)):
        return
    meta, database = new[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    values_of = attrgetter(*(field.attname for field in fields))
    is_json = [isinstance(field, JSONField) for field in fields]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    size = _MAX_VALUES // len(fields)
    for batch in (new[start : start + size] for start in range(0, len(new), size)):
        values = [
            field.get_db_prep_save(value, database)
            if json or type(value) not in _AS_THEY_ARE
            else value
            for instance in batch
            for field, json, value in zip(fields, is_json, values_of(instance), strict=True)
        ]
        rows = ", ".join([sql.slots(fields)] * len(batch))
        with database.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({columns}) VALUES {rows} RETURNING {meta.pk.column}",
                values,
            )
            for instance, (pk,) in zip(batch, cursor.fetchall(), strict=True):
                instance.pk, instance._state.adding, instance._state.db = pk, False, database.alias
