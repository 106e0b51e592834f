"""Parses an upload in another process, so that the web server has only to store its rows."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from evalapp.files.apart import call_apart
from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.limits import MAX_REJECTS, MAX_ROWS
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows.row_file import RowFile
from labeling.annotation.labels.ledger import BATCH


class _ParsedFile(RowFile):
    """Stands in for the file, and yields the rows that the other process has pickled."""

    def __init__(self, file: RowFile, pickled_rows: Path) -> None:
        super().__init__(**vars(file))
        self._pickled_rows = pickled_rows
        self._warnings, self._unseen = call_apart(_write_rows, file, pickled_rows)

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
        columns.warnings.merge(self._warnings)
        columns.roles.unseen = self._unseen
        with self._pickled_rows.open("rb") as rows:
            while rows.peek(1):
                yield from pickle.load(rows)


@contextmanager
def read_apart(file: RowFile) -> Iterator[RowFile]:
    # Only this user can write in the folder, so what is unpickled is our own.
    with tempfile.TemporaryDirectory() as folder:
        yield _ParsedFile(file, Path(folder, "rows"))


def _write_rows(file: RowFile, path: Path) -> tuple[Notes, dict[str, str]]:
    """Returns the warnings, and the mapped columns that no row has."""
    columns = file.new_columns()
    _write_pass(file, columns, path)
    warnings = columns.warnings
    columns.extras.settle(warnings)
    if columns.extras.score_columns:  # Only the end of the file showed that a column holds scores.
        columns.warnings = Notes()
        _write_pass(file, columns, path)
    return warnings, columns.roles.unseen


def _write_pass(file: RowFile, columns: Columns, path: Path) -> None:
    rows = _rows_to_check(file, columns)
    with path.open("wb") as pickled:
        while batch := list(islice(rows, BATCH)):
            pickle.dump(batch, pickled)


def _rows_to_check(file: RowFile, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
    rejected = 0
    for number, (entry, record) in enumerate(file.read(columns), 1):
        if record:  # Only a rejected row needs its raw values, for the file of rejects.
            yield Entry(entry.place, None), record
        else:
            yield entry, None
            rejected += 1
        if number > MAX_ROWS or rejected > MAX_REJECTS:  # The check will refuse the file.
            return
