"""The triggers with which the database counts each dataset's changes in `ChangeCount`.

A count grows in the transaction that makes the change. So no writer can forget it, and it does not
matter in which order ids are committed. Labels, claims and ratings have no trigger, since whoever
writes them also saves the row's state.

No migration holds the triggers, because SQLite drops them whenever a migration rebuilds a table.
"""

from typing import NamedTuple

from django.db import connection, transaction

from evalapp.comparison.models import ChangeCount
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

Kind = ChangeCount.Kind

_PREFIX = "count_change_"
_COUNTS = ChangeCount._meta.db_table
_ANY_WRITE = ("INSERT", "UPDATE", "DELETE")
_SETTINGS = ("badanswer", "aimsetting", "declinephrases", "pinsetting")


class _Watch(NamedTuple):
    table: str  # It has the column `dataset_id`.
    events: tuple[str, ...]
    kind: str
    only: str = "TRUE"  # a condition on the `{record}` that is written


_WATCHES = (
    _Watch("datasets_import", ("UPDATE", "DELETE"), Kind.ROWS),
    _Watch("annotation_rowstate", ("INSERT", "DELETE"), Kind.ROWS),
    _Watch("annotation_rowstate", ("UPDATE",), Kind.STATES),
    _Watch("comparison_review", ("INSERT",), Kind.STATES),
    _Watch("production_trace", _ANY_WRITE, Kind.STATES),
    _Watch("judging_score", ("INSERT",), Kind.SCORES, only="NOT {record}.is_trial"),
    _Watch("judging_score", ("UPDATE", "DELETE"), Kind.REWRITES, only="NOT {record}.is_trial"),
    _Watch("datasets_row", ("UPDATE",), Kind.REWRITES),
    _Watch("comparison_review", ("UPDATE", "DELETE"), Kind.REWRITES),
    _Watch("annotation_turn", _ANY_WRITE, Kind.TURNS, only="{record}.submits > 0"),
    _Watch("judging_metricprompts", _ANY_WRITE, Kind.SETTINGS),  # Their versions name pins.
    *(_Watch(f"comparison_{name}", _ANY_WRITE, Kind.SETTINGS) for name in _SETTINGS),
)

_SQLITE_COUNTS = """
    CREATE TRIGGER {name} AFTER {event} ON {table} WHEN {only} BEGIN
        UPDATE {counts} SET count = count + 1
        WHERE dataset_id = {record}.dataset_id AND kind = '{kind}';
        INSERT INTO {counts} (dataset_id, kind, count)
        SELECT {record}.dataset_id, '{kind}', 1 WHERE changes() = 0;
    END"""
_SQLITE_FORGETS = """
    CREATE TRIGGER {name} AFTER DELETE ON datasets_dataset BEGIN
        DELETE FROM {counts} WHERE dataset_id = OLD.id;
    END"""
# A writer adds to a record that no other transaction holds, or else makes one. So it never waits.
_POSTGRESQL_COUNTS = """
    CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE changed bigint;
    BEGIN
        FOR changed IN SELECT DISTINCT dataset_id FROM written WHERE {only} LOOP
            UPDATE {counts} SET count = count + 1 WHERE id = (
                SELECT id FROM {counts} WHERE dataset_id = changed AND kind = '{kind}'
                LIMIT 1 FOR UPDATE SKIP LOCKED);
            IF NOT FOUND THEN
                INSERT INTO {counts} (dataset_id, kind, count) VALUES (changed, '{kind}', 1);
            END IF;
        END LOOP;
        RETURN NULL;
    END $$;
    CREATE TRIGGER {name} AFTER {event} ON {table} REFERENCING {record} TABLE AS written
    FOR EACH STATEMENT EXECUTE FUNCTION {name}()"""
_POSTGRESQL_FORGETS = """
    CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        DELETE FROM {counts} WHERE dataset_id = OLD.id;
        RETURN NULL;
    END $$;
    CREATE TRIGGER {name} AFTER DELETE ON datasets_dataset
    FOR EACH ROW EXECUTE FUNCTION {name}()"""


def install() -> None:
    """Makes the triggers, unless the database has just these already."""
    if _installed() == _definitions().keys():
        return
    with transaction.atomic():
        create()
        # Anything may have changed while nothing was counting.
        ChangeCount.objects.bulk_create(
            ChangeCount(dataset_id=dataset_id, kind=Kind.REWRITES, count=1)
            for dataset_id in Dataset.objects.values_list("pk", flat=True)
        )


def create() -> None:
    """For a database whose counts are known to be right, such as one that is being restored."""
    remove()
    with connection.cursor() as cursor:
        for statement in _definitions().values():
            cursor.execute(statement)


def remove() -> None:
    with connection.cursor() as cursor:
        for name in _installed():
            if connection.vendor == "sqlite":
                cursor.execute(f"DROP TRIGGER {name}")
            else:
                cursor.execute(f"DROP FUNCTION {name} CASCADE")


def _installed() -> set[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    if connection.vendor == "postgresql":
        query = "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)"
    with connection.cursor() as cursor:
        cursor.execute(query)
        return {name for (name,) in cursor.fetchall() if name.startswith(_PREFIX)}


def _definitions() -> dict[str, str]:
    """By name. A name holds a digest of its definition, so that an older one is replaced."""
    is_sqlite = connection.vendor == "sqlite"
    forgets = _SQLITE_FORGETS if is_sqlite else _POSTGRESQL_FORGETS
    counts = _SQLITE_COUNTS if is_sqlite else _POSTGRESQL_COUNTS
    name = _PREFIX + digest(forgets)[:12]
    definitions = {name: forgets.format(name=name, counts=_COUNTS)}
    for watch in _WATCHES:
        for event in watch.events:
            name = _PREFIX + digest(counts, watch, event)[:12]
            record = "OLD" if event == "DELETE" else "NEW"
            definitions[name] = counts.format(
                name=name,
                event=event,
                table=watch.table,
                record=record,
                only=watch.only.format(record=record if is_sqlite else "written"),
                kind=watch.kind,
                counts=_COUNTS,
            )
    return definitions
