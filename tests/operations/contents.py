"""All that a database holds, read without the backup's code."""

import json
import uuid
from datetime import datetime

from django.db import connection


def contents():
    """By table, a list of records, in which both kinds of database give the same values."""
    found = {}
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - {"django_migrations"}:
            key = connection.introspection.get_primary_key_column(cursor, table)
            described = connection.introspection.get_table_description(cursor, table)
            kinds = [connection.introspection.get_field_type(c.type_code, c) for c in described]
            cursor.execute(f"SELECT * FROM {table}")
            records = [
                {c.name: _alike(kind, v) for c, kind, v in zip(described, kinds, one, strict=True)}
                for one in cursor.fetchall()
            ]
            found[table] = sorted(records, key=lambda record: record[key])
    return found


def _alike(kind, value):
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, uuid.UUID):
        return value.hex
    return {"json": json.loads(value)} if kind == "JSONField" and value is not None else value


def missing(before, after):
    """The columns of which a value is gone or changed, as `table.column`. New ones may be added."""
    return sorted(
        f"{table}.{column}"
        for table, records in before.items()
        for column in (records[0] if records else ())
        if [one[column] for one in records]
        != [one.get(column, ...) for one in after.get(table, [])[: len(records)]]
    )
