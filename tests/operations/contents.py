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
            kinds = {
                column.name: connection.introspection.get_field_type(column.type_code, column)
                for column in described
            }
            cursor.execute(f"SELECT * FROM {table}")
            records = [
                {
                    name: _alike(kinds[name], value)
                    for name, value in zip(kinds, values, strict=True)
                }
                for values in cursor.fetchall()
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
        if [record[column] for record in records]
        != [record.get(column, ...) for record in after.get(table, [])[: len(records)]]
    )
