"""An older program leaves a newer database alone."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from labeling import sql
from tests.databases import RELEASES, unpack
from tests.installation import until
from tests.operations.contents import contents

UPGRADE = "INSERT INTO django_migrations VALUES (999, 'judging', '9999_later', '2026-01-01')"


def test_a_command_refuses_it_and_changes_nothing(databases, evalapp):
    databases.of("01")
    sql.run(UPGRADE)
    before = contents()
    add_user = ["user", "add", "ann", "--role", "lead"]
    for arguments in (add_user, ["serve", "--port", 0], ["worker"], ["migrate"]):
        assert "A newer evalapp" in evalapp(*arguments, code=2)
    assert contents() == before


def test_a_server_and_a_worker_stop_once_it_has_become_newer(install):
    install.home.mkdir()
    file = unpack(RELEASES[-1], install.home / "db.sqlite3")
    worker, (server, _) = install.start("worker"), install.serve("serve", "--no-worker")
    until(lambda: install.query("SELECT 1 FROM judging_worker"))
    with closing(sqlite3.connect(file, timeout=20)) as database, database:
        database.execute(UPGRADE)
    assert (server.wait(60), worker.wait(60)) == (2, 2)
    assert install.log.read_text().count("A newer evalapp") == 2


def test_a_worker_that_is_stopped_before_celery_is_ready_ends_in_order(install):
    """The check of the schema may send its signal that early."""
    install.home.mkdir()
    unpack(RELEASES[-1], install.home / "db.sqlite3")
    program = """
import os, signal
from evalapp.work.celery import app
from evalapp.cli import main

def stopped_as_it_starts(worker=app.Worker, **options):
    os.kill(os.getpid(), signal.SIGTERM)
    return worker(**options)

app.Worker = stopped_as_it_starts
main()
"""
    environment = install.environment | {"DJANGO_SETTINGS_MODULE": "evalapp.settings"}
    subprocess.run(
        [sys.executable, "-c", program, "worker"], env=environment, timeout=60, check=True
    )
    assert install.query("SELECT 1 FROM judging_worker") == []
