"""Reading a file's rows, and a first pass over them that stores nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from evalapp.files import jsonl
from evalapp.files.columns import Columns
from evalapp.files.records import ScoredRow
from labeling.annotation.models import Source
from labeling.annotation.records import SettingsRecord
from labeling.errors import InputError, explain

MAX_BYTES = 2 * 2**30
MAX_ROWS = 1_000_000


@dataclass
class RowFile:
    path: Path
    name: str  # as its owner knows it
    mapping: dict[str, str] = field(default_factory=dict)
    rag_version: str | None = None  # for every row, whatever the file says

    def records(self, columns: Columns | None = None) -> Iterator[ScoredRow]:
        columns = columns or Columns(self.mapping)
        try:
            if not self.path.is_file():
                raise InputError("there is no such file.")
            if self.path.stat().st_size > MAX_BYTES:
                raise InputError(f"a file may have {MAX_BYTES >> 30} GB.")
            for place, given in jsonl.read(self.path):
                if not _is_empty(given):
                    yield self._record(columns, place, given)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}.") from error

    def _record(self, columns: Columns, place: str, given: object) -> ScoredRow:
        try:
            row = columns.translate(given)
            if self.rag_version:
                row["rag_version"] = self.rag_version
            return ScoredRow.model_validate(row)
        except ValidationError as error:
            raise InputError(f"{place}: {explain(error)}.") from error
        except InputError as error:
            raise InputError(f"{place}: {error}.") from error


@dataclass
class Checked:
    rows: int = 0
    settings: SettingsRecord | None = None
    has_model_labels: bool = False
    warnings: Counter[str] = field(default_factory=Counter)


def check(file: RowFile) -> Checked:
    columns = Columns(file.mapping)
    checked = Checked(warnings=columns.warnings)
    seen: set[int] = set()
    for record in file.records(columns):
        checked.rows += 1
        if checked.rows > MAX_ROWS:
            raise InputError(f"{file.name}: a file may have {MAX_ROWS:,} rows.")
        checked.settings = checked.settings or record.dataset_settings
        checked.has_model_labels |= any(
            label.source == Source.MODEL and not label.drafted for label in record.every_label()
        )
        text = hash((record.rag_version, record.question, record.answer, *record.contexts))
        checked.warnings["The text repeats an earlier row's. Each copy is kept"] += text in seen
        seen.add(text)
        checked.warnings["The answer is empty"] += not record.answer.strip()
        checked.warnings["There are no chunks"] += not record.contexts
        checked.warnings.update({f"The key `{key}` was left out" for key in _unknown_keys(record)})
    if not checked.rows:
        raise InputError(f"{file.name}: the file has no rows.")
    for name, column in columns.unseen.items():
        raise InputError(f"{file.name}: no row has `{column}`, which was mapped to {name}.")
    return checked


def _is_empty(given: object) -> bool:
    """A spreadsheet's empty row, on its way through JSON."""
    return isinstance(given, dict) and all(v in (None, "") or v != v for v in given.values())


def _unknown_keys(record: BaseModel) -> Iterator[str]:
    yield from record.model_extra or ()
    for name in record.model_fields_set:
        value = getattr(record, name)
        for part in value if isinstance(value, list) else (value,):
            if isinstance(part, BaseModel):
                yield from (f"{name}.{key}" for key in _unknown_keys(part))
