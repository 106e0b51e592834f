"""The table of rows in our workbook and CSV: how it is spelled, and how it is read again."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalapp.files.columns.names import plain_name
from evalapp.files.formats.cell_text import is_cut, unescaped, unguarded
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.literals import spelled
from evalapp.judging.models import Pin
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, oracle_title

LEFT_OUT = "This is an export of evalapp. To carry its scores and history too, use the row format"
_DERIVED = re.compile(r"state|(human|model-labelled) oracle: .+|.+ \([0-9a-f]{8}\)", re.DOTALL)
_TEXTS = ("question", "answer", "reference")
_MARK = "\u200b"  # unseen, before a line of a chunk that reads like the start of the next one
_LIKE_A_RANK = re.compile(rf"\n(?={_MARK}*+\[\d+\] )")
_MARKED = re.compile(rf"\n{_MARK}(?={_MARK}*+\[\d+\] )")


def oracle_columns(dataset: Dataset, oracles: Iterable[Mapping[str, float]]) -> dict[str, str]:
    found = sorted({Oracle.FAITHFULNESS.value}.union(*oracles))
    return {one: f"{dataset.oracle_name}: {oracle_title(one).lower()}" for one in found}


def pin_column(pin: Pin) -> str:
    return f"{pin.spec} ({pin.short})"


def state_of(stage: str, exclusion: str) -> str:
    return f"Excluded: {exclusion}" if exclusion else str(Stage(stage).label)


def numbered(chunks: Sequence[str], first: int = 1) -> str:
    marked = (_LIKE_A_RANK.sub(rf"\n{_MARK}", chunk) for chunk in chunks)
    return "\n\n".join(f"[{rank}] {chunk}" for rank, chunk in enumerate(marked, first))


def tag_lines(tags: Mapping[str, str]) -> str:
    """Or JSON, where the lines would not read back as these tags."""
    lines = "\n".join(f"{name}={value}" for name, value in tags.items())
    return lines if _tags(lines) == tags else json.dumps(tags, ensure_ascii=False)


def is_ours(header: list[str]) -> bool:
    has_oracle = any(name.endswith(" oracle: faithfulness") for name in header)
    return has_oracle and {"rag_version", "state"} <= set(map(plain_name, header))


def restored(entry: Entry) -> Entry:
    """With the row's own text as it was, and without what was worked out from it."""
    given = {name: cell for name, cell in entry.given.items() if not _DERIVED.fullmatch(name)}
    if cut := [name for name, cell in given.items() if is_cut(cell)]:
        return entry._replace(fault=f"`{cut[0]}` was cut to fit its cell. Import the row format")
    if "chunks" in given:
        given = {name: unescaped(cell) for name, cell in given.items()}
        given["chunks"] = json.dumps(_unnumbered(given["chunks"]))
        given["tags"] = json.dumps(_tags(given.get("tags", "")))
    else:  # the CSV, whose lists are JSON
        given = {name: unguarded(cell) for name, cell in given.items()}
        given |= {name: unescaped(given[name]) for name in _TEXTS if name in given}
    if reference := given.get("reference"):  # which may itself read like a list
        given["reference"] = json.dumps([reference])
    return entry._replace(given=given, is_exported=True)


def _tags(cell: str) -> Any:
    if isinstance(tags := spelled(cell), dict):
        return tags
    return dict(line.partition("=")[::2] for line in cell.splitlines())


def _unnumbered(text: str) -> list[str]:
    chunks = re.split(r"(?:\n\n|\r\n\r\n)\[\d+\] ", text.removeprefix("[1] "))
    return [_MARKED.sub("\n", chunk) for chunk in chunks] if text else []
