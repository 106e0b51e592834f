"""An older program leaves a newer database alone."""

import sqlite3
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
    for arguments in (["user", "add", "ann", "--role", "lead"], ["serve", "--port", 0], ["worker"]):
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
