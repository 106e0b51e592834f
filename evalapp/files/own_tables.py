"""The table of rows in our workbook and CSV: how it is spelled, and how it is read again."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from evalapp.files.cell_text import is_cut, unguarded
from evalapp.files.entries import Entry
from evalapp.files.names import plain_name
from evalapp.judging.models import Pin
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, oracle_title

LEFT_OUT = "This is an export of evalapp. To carry its scores and history too, use the row format"
_DERIVED = re.compile(r"state|(human|model-labelled) oracle: .+|.+ \([0-9a-f]{8}\)", re.DOTALL)


def oracle_columns(dataset: Dataset, oracles: Iterable[Mapping[str, float]]) -> dict[str, str]:
    found = sorted({Oracle.FAITHFULNESS.value}.union(*oracles))
    return {one: f"{dataset.oracle_name}: {oracle_title(one).lower()}" for one in found}


def pin_column(pin: Pin) -> str:
    return f"{pin.spec} ({pin.short})"


def state_of(stage: str, exclusion: str) -> str:
    return f"Excluded: {exclusion}" if exclusion else str(Stage(stage).label)


def numbered(chunks: Sequence[str], first: int = 1) -> str:
    return "\n\n".join(f"[{rank}] {chunk}" for rank, chunk in enumerate(chunks, first))


def is_ours(header: list[str]) -> bool:
    has_oracle = any(name.endswith(" oracle: faithfulness") for name in header)
    return has_oracle and {"rag_version", "state"} <= set(map(plain_name, header))


def restored(entry: Entry) -> Entry:
    """With the row's own text as it was, and without what was worked out from it."""
    given = {name: cell for name, cell in entry.given.items() if not _DERIVED.fullmatch(name)}
    if cut := [name for name, cell in given.items() if is_cut(cell)]:
        return entry._replace(fault=f"`{cut[0]}` was cut to fit its cell. Import the row format")
    if "chunks" not in given:  # the CSV, whose lists are JSON
        return entry._replace(given={name: unguarded(cell) for name, cell in given.items()})
    tags = dict(line.partition("=")[::2] for line in given.get("tags", "").splitlines())
    spelled = {"chunks": json.dumps(_unnumbered(given["chunks"])), "tags": json.dumps(tags)}
    return entry._replace(given=given | spelled)


def _unnumbered(text: str) -> list[str]:
    chunks, rest = [], text.replace("\r\n", "\n").removeprefix("[1] ")
    for rank in count(2):
        chunk, more, rest = rest.partition(f"\n\n[{rank}] ")
        chunks.append(chunk)
        if not more:
            break
    return chunks if text else []
