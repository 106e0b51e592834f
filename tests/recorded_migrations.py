"""Migrates an empty database by repeating the SQL that the same migrations ran the first time.

Django spends seconds working that SQL out, and the tests make dozens of databases. A database that
has tables is always migrated by Django, as is any database of a process that starts cold.
"""

import hashlib
import inspect
import os
import pickle
from pathlib import Path

import django
from django.db import transaction
from django.db.migrations.executor import MigrationExecutor

RECORDINGS = Path(__file__).parents[1] / ".migrations_cache"
CHANGES = ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE", "DELETE", "SET CONSTRAINTS")
migrate_with_django = MigrationExecutor.migrate


def install():
    MigrationExecutor.migrate = migrate


def migrate(executor, targets, plan=None, **options):
    connection = executor.connection
    if plan is None:
        plan = executor.migration_plan(targets)
    if not plan or connection.introspection.table_names():
        return migrate_with_django(executor, targets, plan, **options)
    recording = RECORDINGS / _name_of(plan, connection.vendor)
    if recording.exists():
        _repeat(recording, connection)
        executor.loader.build_graph()  # It reads again which migrations are applied.
        return executor.loader.project_state(targets)
    statements = []

    def record(execute, sql, params, many, context):
        assert not many, "Only single statements can be repeated."
        if sql.lstrip().upper().startswith(CHANGES):
            statements.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(record):
        state = migrate_with_django(executor, targets, plan, **options)
    _save(statements, recording)
    return state


def _name_of(plan, vendor):
    """Any change to a migration, or to Django, gives another name."""
    digest = hashlib.sha256(django.__version__.encode())
    for migration, _ in sorted(plan, key=str):
        digest.update(str(migration).encode())
        digest.update(Path(inspect.getfile(type(migration))).read_bytes())
    return f"{vendor}-{digest.hexdigest()}"


def _repeat(recording, connection):
    statements = pickle.loads(recording.read_bytes())
    with connection.constraint_checks_disabled(), transaction.atomic():
        for sql, params in statements:
            connection.cursor().execute(sql, params)
        connection.check_constraints()  # On PostgreSQL this also defers them all again.


def _save(statements, recording):
    """Another process may look for the recording meanwhile, and must not find half of it."""
    RECORDINGS.mkdir(exist_ok=True)
    unfinished = recording.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(pickle.dumps(statements))
    unfinished.replace(recording)
