"""`pytest -p tests.team` runs the tests on PostgreSQL and Redis, and starts both.

It leaves out what cannot differ there: the tests that use no database, those with an installation
of their own or a local model, and those marked `embedded_only`.
"""

import contextlib
import os
from unittest import mock

import pytest

from tests.services import NotInstalled, Postgres, Redis


@pytest.hookimpl(tryfirst=True)  # before Django's settings are read
def pytest_load_initial_conftests(early_config):
    services = contextlib.ExitStack()
    early_config.add_cleanup(services.close)
    try:
        os.environ["TEAM_DATABASE_URL"] = services.enter_context(Postgres()).url()
        os.environ["TEAM_REDIS_URL"] = services.enter_context(Redis()).url()
    except NotInstalled as missing:
        raise pytest.UsageError(str(missing)) from missing


def pytest_configure(config):
    config.option.reuse_db = True  # it goes with its server, so there is no need to drop it


@pytest.fixture(scope="session", autouse=True)
def flush_by_deleting():
    """Django's TRUNCATE makes new files for every table and index, however few rows they hold."""

    def sql_flush(operations, style, tables, **options):
        return [f"DELETE FROM {operations.quote_name(table)}" for table in tables]

    with mock.patch(
        "django.db.backends.postgresql.operations.DatabaseOperations.sql_flush", sql_flush
    ):
        yield


def pytest_collection_modifyitems(config, items):
    chosen = [item for item in items if can_differ(item)]
    config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
    items[:] = chosen


def can_differ(item):
    fixtures, marks = set(item.fixturenames), {mark.name for mark in item.iter_markers()}
    uses_database = "django_db" in marks or fixtures & {"db", "transactional_db", "live_server"}
    is_elsewhere = fixtures & {"install", "local_model"} or "embedded_only" in marks
    return bool(uses_database) and not is_elsewhere
