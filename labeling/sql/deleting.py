"""Deletes records and all that depends on them, without reading any of it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db import connection
from django.db.models import CASCADE, SET_NULL, Model
from django.db.models.deletion import get_candidate_relations_to_delete

from labeling.sql.statements import slots

_IDS_IN_A_STATEMENT = 5000


def delete(model: type[Model], ids: Collection[int]) -> None:
    """Follows each foreign key's `on_delete`, in the caller's transaction.

    Where that protects a record, the database's own constraint fails at the commit.
    """
    listed = list(ids)
    for first in range(0, len(listed), _IDS_IN_A_STATEMENT):
        some = listed[first : first + _IDS_IN_A_STATEMENT]
        with connection.cursor() as cursor:
            for statement in _statements(model, str(model._meta.pk.column), slots(some)):
                cursor.execute(statement, some)


def _statements(model: type[Model], column: str, values: str) -> Iterator[str]:
    """Those that delete the records whose `column` is in `values`, which is a list or a query."""
    table, key = model._meta.db_table, model._meta.pk.column
    condition = f'"{column}" IN {values}'
    ids = values if column == key else f"(SELECT {key} FROM {table} WHERE {condition})"
    relations: Iterable[Any] = get_candidate_relations_to_delete(model._meta)
    for relation in relations:
        pointing, pointer = relation.related_model, relation.field.column
        if relation.on_delete is CASCADE:
            yield from _statements(pointing, pointer, ids)
        elif relation.on_delete is SET_NULL:
            pointing_table = pointing._meta.db_table
            yield f'UPDATE {pointing_table} SET "{pointer}" = NULL WHERE "{pointer}" IN {ids}'
    yield f"DELETE FROM {table} WHERE {condition}"
