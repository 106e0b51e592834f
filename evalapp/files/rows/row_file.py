"""Reads a file of any format as validated rows, in the way that the user has chosen.

The file's format gives entries. Each entry is flattened, split if it is a conversation, translated
from the file's column names, validated as a row of the row format, and masked.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.mapping import Columns
from evalapp.files.columns.names import RATING, FieldMapping
from evalapp.files.columns.ratings import Ratings
from evalapp.files.formats import parquet, text_file
from evalapp.files.formats.entries import Entry, Notes, is_blank
from evalapp.files.formats.limits import MAX_BYTES
from evalapp.files.formats.records import ScoredRow
from evalapp.files.formats.workbooks import excel
from evalapp.files.rows import conversations, flattening, json_rows, tables
from evalapp.files.rows.earlier_turns import EarlierTurns
from evalapp.files.rows.own_labels import OwnLabelReader
from evalapp.masking.masker import Masker, map_texts
from labeling.errors import InputError, explain
from labeling.text.storable import Json, make_storable

_HALF_EMOJI = re.compile("[\ud800-\udbff]")
_SUFFIXES = ("csv", "tsv", "xlsx", "xls", "ods", "json", "jsonl", "ndjson", "parquet")


@dataclass
class RowFile:
    path: Path
    name: str  # as the user knows the file, whose path may be a temporary one
    mapping: FieldMapping = field(default_factory=dict)
    rag_version: str | None = None  # for every row, whatever the file says
    roles: dict[str, str] = field(default_factory=dict)  # a field or a `Role`, by column
    encoding: str = text_file.UTF_8
    sheet: str = ""  # the workbook's sheet or, in JSON, the path of one of several lists
    chunk_separator: str = ""
    masker: Masker | None = None
    earlier_turns: EarlierTurns | None = field(default=None, repr=False)
    # The own questions of the dataset that it is read for. An import looks them up if it must.
    own_questions: list[Json] | None = None
    # Where the file is one of several batches, how often the earlier ones had each fingerprint.
    earlier_copies: dict[str, int] = field(default_factory=dict)

    @property
    def shown_name(self) -> str:
        """A known suffix is kept from the masker, which would take it into an email address."""
        stem, dot, suffix = self.name.rpartition(".")
        if suffix.lower() in _SUFFIXES:
            return self.make_safe(stem) + dot + suffix
        return self.make_safe(self.name)

    def make_safe(self, message: str) -> str:
        """Masks a message and makes it fit to store, since it may quote the file."""
        return str(make_storable(self.masker.mask(message) if self.masker else message))

    def refusal(self, why: str) -> InputError:
        return InputError(f"{self.shown_name}: {self.make_safe(why)}")

    def new_columns(self) -> Columns:
        return Columns(self.mapping, self.roles, self.chunk_separator)

    def records(self, columns: Columns | None = None) -> Iterator[ScoredRow]:
        """Like `read`, but raises InputError at the first bad row."""
        for entry, record in self.read(columns or self.new_columns()):
            if record is None:
                raise self.refusal(f"{entry.place}: {entry.fault}.")
            yield record

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
        """Each entry with its row. A bad entry has a fault, and None in place of the row.

        Raises InputError only for what spoils the whole file.
        """
        own_labels = OwnLabelReader(self.own_questions or [], self.masker)
        try:
            if RATING in columns.roles.mapped_fields and columns.ratings is None:
                columns.ratings = Ratings(self.entries(columns, Notes()), columns.roles)
            for entry in self.entries(columns, columns.warnings):
                if entry.fault:
                    yield entry, None
                elif not _is_empty(entry):
                    yield self._to_record(entry, columns, own_labels)
        except InputError as error:
            raise self.refusal(str(error)) from error
        except OSError as error:
            raise self.refusal(f"{error.strerror}.") from error

    def _to_record(
        self, entry: Entry, columns: Columns, own_labels: OwnLabelReader
    ) -> tuple[Entry, ScoredRow | None]:
        try:
            row = columns.translate(entry)
            if self.earlier_turns:
                self.earlier_turns.add_to(row, entry, columns.warnings)
            if self.rag_version:
                row["rag_version"] = self.rag_version
            record = _validate_or_mend(row, entry, columns.warnings)
            return entry, own_labels.complete(record, columns.cells_by_question(entry))
        except ValidationError as error:
            return entry._replace(fault=explain(error)), None
        except InputError as error:
            return entry._replace(fault=str(error)), None
        except RecursionError:
            return entry._replace(content=None, fault="nested too deeply"), None

    def entries(self, columns: Columns, notes: Notes) -> Iterator[Entry]:
        """An entry for each row, still under the file's own column names."""
        for entry in self._entries_as_written(columns.roles, notes):
            flat_entry = flattening.flatten(entry, columns.roles)
            yield from conversations.split_by_answer(flat_entry, columns.roles, notes)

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
        return json_rows.read(self.path, self.encoding, self.sheet, roles, notes)

    def _is_json(self) -> bool:
        suffix = Path(self.name).suffix.lower()
        if suffix in (".json", ".jsonl", ".ndjson"):
            return True
        if suffix in (".csv", ".tsv"):
            return False
        lines = filter(None, map(str.strip, text_file.lines(self.path, self.encoding)))
        return next(lines, "").startswith(("{", "["))


def _validate_or_mend(row: dict[str, Any], entry: Entry, notes: Notes) -> ScoredRow:
    """Text from a PDF often has a NUL, and text that was cut short may end in half an emoji."""
    try:
        return ScoredRow.model_validate(row)
    except ValidationError:
        mended = map_texts(row, lambda text: _HALF_EMOJI.sub("\ufffd", text.replace("\0", "")))
        if mended == row:
            raise
    record = ScoredRow.model_validate(mended)
    notes.add("A NUL was dropped from the text, or a broken character became \ufffd", entry.place)
    return record


def _is_empty(entry: Entry) -> bool:
    """A spreadsheet's empty row stays in the file when pandas saves it in another format."""
    return isinstance(entry.content, dict) and all(map(is_blank, entry.content.values()))
