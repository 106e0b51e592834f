"""An upload that another process reads, so that the web server has only to store its rows."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalapp.files.apart import call_apart
from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.limits import MAX_REJECTS, MAX_ROWS
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows.row_file import RowFile


class _ReadFile(RowFile):
    """Gives the rows and warnings that the other process found."""

    def __init__(self, file: RowFile, rows: Path) -> None:
        super().__init__(**vars(file))
        self._rows = rows
        self._notes, self._unseen = call_apart(_write_rows, file, rows)

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
        columns.warnings.merge(self._notes)
        columns.roles.unseen = self._unseen
        with self._rows.open("rb") as rows:
            while rows.peek(1):
                yield pickle.load(rows)


@contextmanager
def read_apart(file: RowFile) -> Iterator[RowFile]:
    # Only this user can write in the folder, so what is unpickled is our own.
    with tempfile.TemporaryDirectory() as folder:
        yield _ReadFile(file, Path(folder, "rows"))


def _write_rows(file: RowFile, path: Path) -> tuple[Notes, dict[str, str]]:
    columns = file.columns()
    _write_pass(file, columns, path)
    notes = columns.warnings
    columns.extras.settle(notes)
    if columns.extras.scores:  # only the end of the file showed that a column holds scores
        columns.warnings = Notes()
        _write_pass(file, columns, path)
    return notes, columns.roles.unseen


def _write_pass(file: RowFile, columns: Columns, path: Path) -> None:
    rejected = 0
    with path.open("wb") as rows:
        for number, (entry, record) in enumerate(file.read(columns), 1):
            pickle.dump((entry._replace(given=None) if record else entry, record), rows)
            rejected += record is None
            if number > MAX_ROWS or rejected > MAX_REJECTS:  # the check will say which
                return
