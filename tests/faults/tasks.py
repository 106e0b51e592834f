"""Imports, exports, reports and analyses, which can be held once a worker has taken them."""

import contextlib
import json

import psycopg

from evalapp.files.uploads.loading import LARGE
from tests.cast import row

KINDS = ("agreement", "export", "import")
DATASET_ID = 2


@contextlib.contextmanager
def held_up(site):
    """An import waits for its dataset's lock, and the others for the tables of their results."""
    with psycopg.connect(site.install.environment["DATABASE_URL"]) as database:
        database.execute(f"SELECT pg_advisory_lock(hashtextextended('import-{DATASET_ID}', 0))")
        database.execute("LOCK TABLE files_resultpiece")
        database.execute("LOCK TABLE comparison_cachedanalysis IN SHARE MODE")
        yield


def ask_for_two_of_each(site):
    for number in range(2):
        # The spaces make the file too large for the web server to import by itself.
        file = ("late.jsonl", json.dumps(row(f"late-{number}")) + "\n" + " " * LARGE)
        form = {"dataset": "labelled", "now": ""}
        assert site.annotator.post("/import/", data=form, files={"file": file}).is_redirect
        site.api("POST", "jobs/export", {"format": "csv", "q": f"q49{number}"}).raise_for_status()
        site.api("POST", "jobs/agreement", {}, dataset_id=number + 1).raise_for_status()
        page = f"{site.url}/d/{DATASET_ID}/compare/figures/?ratings={number}"
        site.annotator.client.get(page).raise_for_status()


def in_state(site, state):
    """The kind, the worker's process id and the attempt of each task in this state."""
    found = site.install.query(
        f"SELECT kind, worker, attempt FROM files_documentjob WHERE state = '{state}' "
        f"UNION ALL SELECT 'import', worker, attempt FROM files_upload WHERE state = '{state}'"
    )
    return sorted(
        (kind, int(worker.rpartition(":")[2]), attempt) for kind, worker, attempt in found
    )


def analysts(site):
    """The process ids of the workers that hold an analysis."""
    held = site.install.query("SELECT worker FROM comparison_cache WHERE worker != ''")
    return {int(worker.rpartition(":")[2]) for (worker,) in held}


def count_analyses(site):
    """The cache also holds agreements, whose scope has no slice."""
    stored = site.install.query(
        "SELECT scope FROM comparison_cache JOIN comparison_cachedanalysis ON entry_id = id"
    )
    return sum("slice" in scope for (scope,) in stored)


def imported_keys(site):
    return site.install.query("SELECT key FROM datasets_row WHERE key LIKE 'late-%' ORDER BY key")
