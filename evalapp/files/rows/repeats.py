"""Warns of the rows of a file that repeat an earlier row's text or id.

A hash of each row goes into a temporary SQLite file, so that memory does not grow with the rows.
The repeats are looked up there once the whole file has been read.
"""

import sqlite3
from contextlib import AbstractContextManager
from typing import NamedTuple

from evalapp.files.formats.entries import MAX_NAMED, Notes
from evalapp.files.formats.records import ScoredRow
from labeling.text.storable import make_storable

_SAME_TEXT = "The text repeats an earlier row's. Each copy is kept"
_SAME_ID = "An earlier row has the same id and RAG version, with other text. Both are kept"
_OTHER_CHUNK = (
    "The row above has the same question and answer, with another chunk. Each is a "
    "row: if they are the chunks of one answer, give them as a list or in numbered columns"
)
_ROWS_BY_WARNING = {
    _SAME_TEXT: "seen WHERE rowid NOT IN (SELECT min(rowid) FROM seen GROUP BY text)",
    # Beside min(), SQLite takes a bare column such as `text` from the row with that minimum.
    _SAME_ID: """seen JOIN (
            SELECT id, text AS first_text, min(rowid) FROM seen
            WHERE id IS NOT NULL GROUP BY id HAVING count(*) > 1
        ) USING (id) WHERE text != first_text""",
}
_COLUMNS = ("text", "id", "place", "earlier_warnings")
_VALUES_PER_INSERT = 200 * len(_COLUMNS)  # An old SQLite takes at most 999.


class _Found(NamedTuple):
    """The rows that get one warning."""

    first_row: int
    earlier_warnings: int  # how many warnings the file had when the first of the rows was read
    warning: str
    rows: int
    places: list[str]  # of the first few


class RepeatFinder(AbstractContextManager["RepeatFinder"]):
    def __init__(self, warnings: Notes) -> None:
        self._warnings = warnings
        self._row_above: ScoredRow | None = None
        self._unwritten: list[int | str | None] = []
        # With no name, the database is a temporary file that SQLite deletes when it is closed.
        self._database = sqlite3.connect("")
        self._database.execute(f"CREATE TABLE seen ({', '.join(_COLUMNS)})")

    def add(self, record: ScoredRow, place: str) -> None:
        texts = [record.rag_version, record.question, record.answer, *record.contexts]
        for message in record.unscored_context:
            texts.append(message.text)
        id_hash = hash((record.id, record.rag_version)) if record.id else None
        # A place may name a sheet or a list with a character that SQLite cannot store.
        self._unwritten += (hash(tuple(texts)), id_hash, make_storable(place), len(self._warnings))
        if len(self._unwritten) == _VALUES_PER_INSERT:
            self._write()
        if self._row_above and _differ_only_in_their_chunk(record, self._row_above):
            self._warnings.add(_OTHER_CHUNK, place)
        self._row_above = record

    def finish(self) -> None:
        """Adds the warnings, each where it belongs in the order of the file."""
        self._write()
        found = list(filter(None, map(self._find, _ROWS_BY_WARNING)))
        found.sort(key=lambda repeats: repeats.first_row)
        # The last one goes in first, so that it does not shift the position of the other.
        for repeats in reversed(found):
            self._warnings.insert(
                repeats.earlier_warnings, repeats.warning, repeats.rows, repeats.places
            )

    def _write(self) -> None:
        if self._unwritten:
            rows = ["(?, ?, ?, ?)"] * (len(self._unwritten) // len(_COLUMNS))
            self._database.execute(f"INSERT INTO seen VALUES {', '.join(rows)}", self._unwritten)
            self._unwritten = []

    def _find(self, warning: str) -> _Found | None:
        rows = _ROWS_BY_WARNING[warning]
        first_rows = self._database.execute(
            f"SELECT seen.rowid, earlier_warnings, place FROM {rows} ORDER BY 1 LIMIT {MAX_NAMED}"
        ).fetchall()
        if not first_rows:
            return None
        (count,) = self._database.execute(f"SELECT count(*) FROM {rows}").fetchone()
        number, earlier_warnings, _ = first_rows[0]
        return _Found(number, earlier_warnings, warning, count, [place for *_, place in first_rows])

    def __exit__(self, *_: object) -> None:
        self._database.close()


def _differ_only_in_their_chunk(first: ScoredRow, second: ScoredRow) -> bool:
    return (
        first.question == second.question
        and len(first.contexts) == len(second.contexts) == 1
        and first.rag_version == second.rag_version
        and first.answer == second.answer
        and first.contexts != second.contexts
    )
