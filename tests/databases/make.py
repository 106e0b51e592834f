"""Makes this release's database: python -m tests.databases.make NUMBER

Once a number is released, its files are never made again.
"""

import gzip
import os
import socket
import sqlite3
import sys
import sysconfig
import tempfile
from contextlib import closing
from pathlib import Path

import django

from tests.databases import FOLDER, SECRET_KEY, TRANSIENT

PATHS = (sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), str(FOLDER.parent.parent))


def make(release, home):
    os.environ.update(DJANGO_SETTINGS_MODULE="evalapp.settings", DATABASE_URL="", REDIS_URL="")
    os.environ.update(EVALAPP_HOME=str(home), EVALAPP_SECRET_KEY=SECRET_KEY)
    socket.gethostname = lambda: "sample"  # a job keeps the name of its worker
    django.setup()
    from tests.databases.filling import command, fill

    fill(home)
    with closing(sqlite3.connect(home / "db.sqlite3", isolation_level=None)) as database:
        for path in PATHS:
            database.execute(
                "UPDATE judging_transcript SET traceback = replace(traceback, ?, '')", [f"{path}/"]
            )
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        empty = {
            table
            for (table,) in tables
            if not database.execute(f"SELECT 1 FROM {table}").fetchone()
        }
        assert empty <= TRANSIENT, f"Let filling.py put something in {sorted(empty - TRANSIENT)}."
        database.execute("VACUUM INTO ?", [str(home / "whole")])
    whole = (home / "whole").read_bytes()
    assert not [path for path in (*PATHS, str(home)) if path.encode() in whole]
    (FOLDER / f"{release}.sqlite3.gz").write_bytes(gzip.compress(whole, mtime=0))
    command("backup", home / "backup")
    (FOLDER / f"{release}.evalapp.gz").write_bytes((home / "backup").read_bytes())


if __name__ == "__main__":
    (number,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        make(f"{int(number):02}", Path(folder).resolve())
