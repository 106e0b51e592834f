"""Reading a file's rows, and a first pass over them that stores nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from evalapp.files import jsonl
from evalapp.files.columns import Columns, is_blank
from evalapp.files.records import ScoredRow
from labeling.annotation.models import Source
from labeling.annotation.records import SettingsRecord
from labeling.errors import InputError, explain
from labeling.text.storable import make_storable

MAX_BYTES = 2 * 2**30
MAX_ROWS = 1_000_000
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")


@dataclass
class RowFile:
    path: Path
    name: str  # as its owner knows it
    mapping: dict[str, str] = field(default_factory=dict)
    rag_version: str | None = None  # for every row, whatever the file says

    def records(self, columns: Columns | None = None) -> Iterator[ScoredRow]:
        columns = columns or Columns(self.mapping)
        try:
            self._check_kind()
            for place, value in jsonl.read(self.path):
                yield from self._records_in(columns, place, value)
        except InputError as error:
            # The message quotes the file, and must itself be fit to show.
            raise InputError(make_storable(f"{self.name}: {error}")) from error
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}.") from error

    def _check_kind(self) -> None:
        size = self.path.stat().st_size
        if not self.path.is_file():
            raise InputError("give a file, not a folder or a pipe.")
        if size > MAX_BYTES:
            raise InputError(f"a file may have {MAX_BYTES >> 30} GB.")
        if (suffix := Path(self.name).suffix.lower()) in _TABLES:
            raise InputError(
                f"{suffix} files cannot be read. Save the rows as JSON Lines, "
                'as pandas does with to_json("rows.jsonl", orient="records", lines=True).'
            )

    def _records_in(self, columns: Columns, place: str, value: object) -> Iterator[ScoredRow]:
        within = ""
        try:
            for within, given in columns.rows_in(value):  # noqa: B007  # the messages name it
                if not _is_empty(given):
                    row = columns.translate(given)
                    if self.rag_version:
                        row["rag_version"] = self.rag_version
                    yield ScoredRow.model_validate(row)
        except ValidationError as error:
            raise InputError(f"{place}{within}: {explain(error)}.") from error
        except InputError as error:
            raise InputError(f"{place}{within}: {error}.") from error
        except RecursionError as error:
            raise InputError(f"{place}{within}: nested too deeply.") from error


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
        checked.warnings[
            "A claim's `verdict` was left out. Give it in `labels`, with an annotator"
        ] += any(claim.verdict and not claim.all_labels for claim in record.claims)
        checked.warnings.update({f"The key `{key}` was left out" for key in _unknown_keys(record)})
    if not checked.rows:
        raise InputError(f"{file.name}: the file has no rows.")
    for name, column in columns.unseen.items():
        raise InputError(f"{file.name}: no row has `{column}`, which was mapped to {name}.")
    return checked


def _is_empty(given: object) -> bool:
    """A spreadsheet's empty row, on its way through JSON."""
    return isinstance(given, dict) and all(map(is_blank, given.values()))


def _unknown_keys(record: BaseModel) -> Iterator[str]:
    yield from record.model_extra or ()
    for name in record.model_fields_set:
        value = getattr(record, name)
        for part in value if isinstance(value, list) else (value,):
            if isinstance(part, BaseModel):
                yield from (f"{name}.{key}" for key in _unknown_keys(part))
