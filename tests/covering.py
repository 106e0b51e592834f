"""Chooses tests that between them send every SQL statement which `tests.statements` recorded."""

import json
from collections import Counter

# A statement that SQLite takes may fail on PostgreSQL because of its values or of another thread.
# So tests with transactions or with generated values always run, as do those that begin like these.
ABOUT_VALUES = (
    "tests/api/test_errors.py",
    "tests/api/test_jobs.py::test_a_result_never_passes_as_current",
    "tests/api/test_reference.py",
)


def covering(items, folder):
    lines = [line for file in folder.iterdir() for line in file.read_text().splitlines()]
    recorded = {record["test"]: record for record in map(json.loads, lines)}
    optional = [item for item in items if item.nodeid in recorded and not always_runs(item)]
    shapes = {item: recorded.get(item.nodeid, {}).get("shapes", []) for item in items}
    senders = Counter(shape for item in items for shape in shapes[item])
    left_out = set()
    # The slowest go first. A test stays if it is the last one that sends some statement.
    for item in sorted(optional, key=lambda item: -recorded[item.nodeid]["seconds"]):
        if all(senders[shape] > 1 for shape in shapes[item]):
            senders.subtract(shapes[item])
            left_out.add(item)
    return [item for item in items if item not in left_out]


def always_runs(item):
    database = item.get_closest_marker("django_db")
    has_transactions = database and database.kwargs.get("transaction")
    return bool(
        has_transactions
        or {"transactional_db", "live_server"} & set(item.fixturenames)
        or item.get_closest_marker("hypothesis")
        or item.nodeid.startswith(ABOUT_VALUES)
    )
