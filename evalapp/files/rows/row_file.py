"""A file of rows in any format, and how its owner wants it read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalapp.files.columns import turns
from evalapp.files.columns.layout import Roles
from evalapp.files.columns.mapping import Columns
from evalapp.files.columns.names import RATING, FieldMapping
from evalapp.files.columns.ratings import Ratings
from evalapp.files.formats import jsonl, parquet, text_file
from evalapp.files.formats.entries import Entry, Notes, is_blank
from evalapp.files.formats.limits import MAX_BYTES
from evalapp.files.formats.records import ScoredRow
from evalapp.files.formats.workbooks import excel
from evalapp.files.rows import shapes, tables
from evalapp.files.rows.masked_rows import mask_row
from evalapp.masking.masker import Masker, with_texts
from labeling.errors import InputError, explain
from labeling.text.storable import make_storable

_HALF_EMOJI = re.compile("[\ud800-\udbff]")
_SUFFIXES = ("csv", "tsv", "xlsx", "xls", "ods", "json", "jsonl", "ndjson", "parquet")


@dataclass
class RowFile:
    path: Path
    name: str  # as its owner knows it
    mapping: FieldMapping = field(default_factory=dict)
    rag_version: str | None = None  # for every row, whatever the file says
    roles: dict[str, str] = field(default_factory=dict)  # a field or a `Role`, by column
    encoding: str = text_file.UTF_8
    sheet: str = ""  # or, in JSON, which of several lists
    chunk_separator: str = ""
    masker: Masker | None = None

    @property
    def shown_name(self) -> str:
        stem, dot, suffix = self.name.rpartition(".")  # which would pass for part of an address
        is_ours = suffix.lower() in _SUFFIXES
        return self.shown(stem) + dot + suffix if is_ours else self.shown(self.name)

    def shown(self, message: str) -> str:
        """A message may quote the file, and must itself be fit to store and show."""
        return str(make_storable(self.masker.mask(message) if self.masker else message))

    def refusal(self, why: str) -> InputError:
        return InputError(f"{self.shown_name}: {self.shown(why)}")

    def columns(self) -> Columns:
        return Columns(self.mapping, self.roles, self.chunk_separator)

    def records(self, columns: Columns | None = None) -> Iterator[ScoredRow]:
        for entry, record in self.read(columns or self.columns()):
            if record is None:
                raise self.refusal(f"{entry.place}: {entry.fault}.")
            yield record

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
        """A bad row comes with its fault. Only what spoils the whole file is raised."""
        try:
            if RATING in columns.roles.taken and columns.ratings is None:
                columns.ratings = Ratings()
                columns.ratings.learn(self.entries(columns, Notes()), columns.roles)
            for entry in self.entries(columns, columns.warnings):
                if entry.fault:
                    yield entry, None
                elif not _is_empty(entry):
                    yield self._record(entry, columns)
        except InputError as error:
            raise self.refusal(str(error)) from error
        except OSError as error:
            raise self.refusal(f"{error.strerror}.") from error

    def _record(self, entry: Entry, columns: Columns) -> tuple[Entry, ScoredRow | None]:
        try:
            row = columns.translate(entry.given, entry)
            if self.rag_version:
                row["rag_version"] = self.rag_version
            record = _validated(row, entry, columns.warnings)
            return entry, mask_row(record, self.masker) if self.masker else record
        except ValidationError as error:
            return entry._replace(fault=explain(error)), None
        except InputError as error:
            return entry._replace(fault=str(error)), None
        except RecursionError:
            return entry._replace(given=None, fault="nested too deeply"), None

    def entries(self, columns: Columns, notes: Notes) -> Iterator[Entry]:
        """What should each be a row, still under the file's own column names."""
        for entry in self._entries_as_written(columns.roles, notes):
            yield from turns.rows_of(shapes.opened(entry, columns.roles), columns.roles, notes)

    def _entries_as_written(self, roles: Roles, notes: Notes) -> Iterator[Entry]:
        size = self.path.stat().st_size
        if not self.path.is_file():
            raise InputError("give a file, not a folder or a pipe.")
        if size > MAX_BYTES:
            raise InputError(f"a file may have {MAX_BYTES >> 30} GB.")
        if parquet.is_parquet(self.path):
            return parquet.read(self.path)
        if excel.is_workbook(self.path) or not self._is_json():
            return tables.read(self.path, self.encoding, self.sheet, roles, notes)
        return self._json_entries(roles, notes)

    def _is_json(self) -> bool:
        suffix = Path(self.name).suffix.lower()
        if suffix in (".json", ".jsonl", ".ndjson", ".csv", ".tsv"):
            return "json" in suffix
        lines = filter(None, map(str.strip, text_file.lines(self.path, self.encoding)))
        return next(lines, "").startswith(("{", "["))

    def _json_entries(self, roles: Roles, notes: Notes) -> Iterator[Entry]:
        values = jsonl.entries(self.path, self.encoding)
        first = list(islice(values, 2))
        is_alone = len(first) == 1 and ", row" not in first[0].place
        for value in chain(first, values):
            yield from shapes.rows_in(value, is_alone, self.sheet, roles, notes)


def _validated(row: dict[str, Any], entry: Entry, notes: Notes) -> ScoredRow:
    """Text from a PDF often has a NUL, and text that was cut short may end in half an emoji."""
    try:
        return ScoredRow.model_validate(row)
    except ValidationError:
        mended = with_texts(row, lambda text: _HALF_EMOJI.sub("\ufffd", text.replace("\0", "")))
        if mended == row:
            raise
    record = ScoredRow.model_validate(mended)
    notes.add("A NUL was dropped from the text, or a broken character became \ufffd", entry.place)
    return record


def _is_empty(entry: Entry) -> bool:
    """A spreadsheet's empty row, on its way through another format."""
    return isinstance(entry.given, dict) and all(map(is_blank, entry.given.values()))
