"""The rows that cannot be imported: as one message, and as a file to mend and import again."""

import codecs
import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import IO, Any

from evalapp.files.columns.layout import REJECTED_AT, REJECTED_BECAUSE
from evalapp.files.formats.cell_text import guarded
from evalapp.files.formats.entries import MAX_NAMED, Entry, listed
from labeling.text.storable import make_storable


def problems(rejected: Sequence[Entry]) -> list[str]:
    """A sentence for each cause, with the places that share it."""
    places = defaultdict(list)
    for entry in rejected:
        places[entry.fault].append(entry.place)
    found = [
        f"{first}: {cause[:2000]}." + f" So too {listed(rest[:MAX_NAMED], len(rest))}." * bool(rest)
        for cause, (first, *rest) in list(places.items())[:MAX_NAMED]
    ]
    if more := sum(map(len, list(places.values())[MAX_NAMED:])):
        found.append(f"And {more:,} more.")
    return [make_storable(one) for one in found]


def write_jsonl(rejected: Sequence[Entry], out: IO[bytes]) -> None:
    for entry in rejected:
        line = json.dumps(_with_cause(entry), ensure_ascii=False)
        out.write(line.encode(errors="backslashreplace") + b"\n")


def write_csv(rejected: Sequence[Entry], out: IO[bytes]) -> None:
    rows = [_with_cause(entry) for entry in rejected]
    header = list({name: None for row in rows for name in row})
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "backslashreplace"))
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(name)) for name in header] for row in rows)


def _with_cause(entry: Entry) -> dict[str, Any]:
    cause = {REJECTED_AT: entry.place, REJECTED_BECAUSE: entry.fault}
    return cause | (entry.given if isinstance(entry.given, dict) else {"text": entry.given}) | cause


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "" if value is None else guarded(text)
