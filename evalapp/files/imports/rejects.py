"""The rows that cannot be imported: as one message, and as a file to mend and import again."""

import codecs
import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import IO, Any

from evalapp.files.columns.layout import REJECTED_AT, REJECTED_BECAUSE
from evalapp.files.formats.cell_text import with_formula_guard
from evalapp.files.formats.entries import MAX_NAMED, Entry, list_places
from labeling.text.storable import make_storable

_MAX_CAUSE = 2000  # characters


def describe_problems(rejected: Sequence[Entry]) -> list[str]:
    """A sentence for each of the first causes, with the places in the file that share it."""
    places_by_cause = defaultdict(list)
    for entry in rejected:
        places_by_cause[entry.fault].append(entry.place)
    causes = list(places_by_cause)
    sentences = []
    for cause in causes[:MAX_NAMED]:
        first_place, *further_places = places_by_cause[cause]
        sentence = f"{first_place}: {cause[:_MAX_CAUSE]}."
        if further_places:
            sentence += f" So too {list_places(further_places[:MAX_NAMED], len(further_places))}."
        sentences.append(sentence)
    unnamed = sum(len(places_by_cause[cause]) for cause in causes[MAX_NAMED:])
    if unnamed:
        sentences.append(f"And {unnamed:,} more.")
    return [make_storable(sentence) for sentence in sentences]


def write_jsonl(rejected: Sequence[Entry], out: IO[bytes]) -> None:
    for entry in rejected:
        line = json.dumps(_with_cause(entry), ensure_ascii=False)
        out.write(line.encode(errors="backslashreplace") + b"\n")


def write_csv(rejected: Sequence[Entry], out: IO[bytes]) -> None:
    rows = [_with_cause(entry) for entry in rejected]
    header = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "backslashreplace"))
    writer.writerow(map(_cell, header))
    for row in rows:
        writer.writerow([_cell(row.get(name)) for name in header])


def _with_cause(entry: Entry) -> dict[str, Any]:
    cause = {REJECTED_AT: entry.place, REJECTED_BECAUSE: entry.fault}
    values = entry.content if isinstance(entry.content, dict) else {"text": entry.content}
    # The cause comes first, and replaces the old cause of a row that is rejected a second time.
    return cause | values | cause


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return with_formula_guard(text)
