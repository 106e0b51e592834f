"""Writes the headings and cells of the rows in an exported workbook or CSV, and reads them back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db.models import Q

from evalapp.files.columns.names import plain_name
from evalapp.files.formats.cell_text import is_cut, unescape_controls, without_formula_guard
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.literals import parse_printed
from evalapp.judging.models import Pin
from labeling.annotation.exchange.records import against_of
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset, Row
from labeling.oracle.formulas import Oracle, oracle_title

_EXPORT_WARNING = (
    "This is an export of evalapp. To carry its scores and history too, use the row format"
)
_OWN_LABELS_WARNING = (
    "The labels on own questions were left out, since a table does not say what was asked. "
    "The row format carries both"
)
_LABELS_ON = "labels on: "
KINDS_COLUMN = "kinds of error"
NOTES_COLUMN = "all notes"
# Those two, and the headings of the state, the oracles, the pins and the labels on own questions.
# An import leaves these columns out.
_DERIVED_COLUMN = re.compile(
    f"{KINDS_COLUMN}|{NOTES_COLUMN}|{_LABELS_ON}.+|"
    r"state|(human|model-labelled) oracle: .+|.+ \([0-9a-f]{8}\)",
    re.DOTALL,
)
_TEXT_COLUMNS = ("question", "answer", "reference")
# A workbook has all chunks in one cell, as `[1] …` and `[2] …`. Where a line inside a chunk begins
# in the same way, this invisible character goes before it, so that the cell can be split again.
_MARK = "\u200b"
_LIKE_A_RANK = re.compile(rf"\n(?={_MARK}*+\[\d+\] )")
_MARKED = re.compile(rf"\n{_MARK}(?={_MARK}*+\[\d+\] )")


def oracle_columns(dataset: Dataset, oracles: Iterable[Mapping[str, float]]) -> dict[str, str]:
    """The heading of faithfulness, and of each other oracle that some row has, by its key."""
    keys = sorted({Oracle.FAITHFULNESS.value}.union(chain.from_iterable(oracles)))
    return {key: f"{dataset.oracle_name}: {oracle_title(key).lower()}" for key in keys}


def conversation_columns(dataset: Dataset) -> list[str]:
    """The headings for earlier turns and tool calls. There are none unless some row has those."""
    plain = Q(unscored_context=[], conversation="")
    if not Row.objects.of(dataset).exclude(plain).exists():
        return []
    return ["conversation_id", "unscored_context", "labelled_against"]


def conversation_cells(row: Row) -> list[str]:
    messages = json.dumps(row.unscored_context, ensure_ascii=False) if row.unscored_context else ""
    return [row.conversation, messages, against_of(row) or ""]


def pin_column(pin: Pin) -> str:
    return f"{pin.spec} ({pin.short})"


def labels_column(key: str) -> str:
    return _LABELS_ON + key


def state_of(stage: str, exclusion: str) -> str:
    return f"Excluded: {exclusion}" if exclusion else str(Stage(stage).label)


def numbered_chunks(chunks: Sequence[str], first: int = 1) -> str:
    marked = (_LIKE_A_RANK.sub(rf"\n{_MARK}", chunk) for chunk in chunks)
    return "\n\n".join(f"[{rank}] {chunk}" for rank, chunk in enumerate(marked, first))


def tag_lines(tags: Mapping[str, str]) -> str:
    """A line `name=value` for each tag, or JSON if such lines would not read back as these tags."""
    lines = "\n".join(f"{name}={value}" for name, value in tags.items())
    return lines if _parse_tags(lines) == tags else json.dumps(tags, ensure_ascii=False)


def is_exported_header(header: list[str]) -> bool:
    has_oracle = any(name.endswith(" oracle: faithfulness") for name in header)
    return has_oracle and {"rag_version", "state"} <= set(map(plain_name, header))


def warnings_about(exported_header: list[str]) -> list[str]:
    has_own_labels = any(name.startswith(_LABELS_ON) for name in exported_header)
    return [_EXPORT_WARNING, _OWN_LABELS_WARNING] if has_own_labels else [_EXPORT_WARNING]


def restore_texts(entry: Entry) -> Entry:
    """Undoes what the export did to the row's texts, and drops the columns that it derived."""
    cells = {
        name: cell for name, cell in entry.content.items() if not _DERIVED_COLUMN.fullmatch(name)
    }
    for name, cell in cells.items():
        if is_cut(cell):
            return entry._replace(fault=f"`{name}` was cut to fit its cell. Import the row format")
    if "chunks" in cells:  # Only the workbook has this column. In the CSV, the lists are JSON.
        cells = {name: unescape_controls(cell) for name, cell in cells.items()}
        cells["chunks"] = json.dumps(_parse_numbered(cells["chunks"]))
        cells["tags"] = json.dumps(_parse_tags(cells.get("tags", "")))
    else:
        cells = {name: without_formula_guard(cell) for name, cell in cells.items()}
        cells |= {name: unescape_controls(cells[name]) for name in _TEXT_COLUMNS if name in cells}
    if reference := cells.get("reference"):
        # Inside a list of one, a reference that itself reads like a list is not taken apart.
        cells["reference"] = json.dumps([reference])
    return entry._replace(content=cells, is_exported=True)


def _parse_tags(cell: str) -> dict[str, Any]:
    parsed = parse_printed(cell)
    if isinstance(parsed, dict):
        return parsed
    lines = (line.partition("=") for line in cell.splitlines())
    return {name: value for name, _, value in lines}


def _parse_numbered(text: str) -> list[str]:
    chunks = re.split(r"(?:\n\n|\r\n\r\n)\[\d+\] ", text.removeprefix("[1] "))
    return [_MARKED.sub("\n", chunk) for chunk in chunks] if text else []
