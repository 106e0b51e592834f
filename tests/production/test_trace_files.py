"""`evalapp traces import`."""

import gzip
import json
from pathlib import Path

import pyarrow.parquet
import pytest
import zstandard

from evalapp.production.models import Feed, Trace
from labeling.datasets.models import Dataset, Row
from tests.cast import CHUNKS, jsonl
from tests.production.phoenix import as_phoenix_gives
from tests.production.spans import ANSWER, as_protobuf, rag, request, span

SPANS = rag(question="Is ann@example.com on Basis?", metadata={"topic": "plans"})
HALVES = [SPANS[:1], SPANS[1:]]
LINES = jsonl(map(request, HALVES)).encode()
OF_PHOENIX = list(map(as_phoenix_gives, SPANS))


def framed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


def dataframe():
    """As `get_spans_dataframe` has them, with a column for every attribute of any span."""
    lines = [
        {key: value for key, value in source.items() if key not in ("context", "attributes")}
        | {f"context.{key}": value for key, value in source["context"].items()}
        | {
            f"attributes.{key}": source["attributes"].get(key)
            for key in ("input.value", "output.value")
        }
        | {"attributes.metadata": None, "attributes.retrieval.documents": None}
        for source in OF_PHOENIX
    ]
    lines[0]["attributes.retrieval.documents"] = [{"document.content": chunk} for chunk in CHUNKS]
    lines[2]["attributes.metadata"] = {"topic": "plans"}
    return lines


def as_parquet(lines):
    out = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(lines), out)
    return out.getvalue().to_pybytes()


FILES = {
    "the Collector's lines": LINES,
    "gzip": gzip.compress(LINES),
    "the Collector's proto": framed(map(as_protobuf, HALVES)),
    "the Collector's zstd": framed(map(zstandard.compress, LINES.splitlines())),
    "zstd as a whole": b"".join(map(zstandard.compress, LINES.splitlines(keepends=True))),
    "a request in protobuf": as_protobuf(SPANS),
    "a request, spread out": ("\ufeff\n" + json.dumps(request(SPANS), indent=2)).encode(),
    "Phoenix's lines": jsonl(OF_PHOENIX).encode(),
    "Phoenix's list": json.dumps(OF_PHOENIX).encode(),
    "Phoenix's page": json.dumps({"data": OF_PHOENIX, "next_cursor": None}).encode(),
    "Phoenix's dataframe": jsonl(dataframe()).encode(),
    "Phoenix's dataframe as Parquet": as_parquet(dataframe()),
}


def written(data, name="traces"):
    Path(name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return name


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_gives_the_same_masked_row_once(command, kind):
    arguments = ("traces", "import", written(FILES[kind]), "--dataset", "mine", "--json")
    assert (command(*arguments)["added"], command(*arguments)["unchanged"]) == (1, 1)
    row = Row.objects.of(Dataset.objects.get(name="mine")).get()
    assert row.question.startswith("Is [EMAIL_")
    assert (row.contexts, row.answer, row.tags) == (CHUNKS, ANSWER, {"topic": "plans"})
    assert Feed.objects.get().late_spans == 0


def test_a_trace_may_go_on_in_the_next_file_and_the_others_are_counted(command):
    first = written(request([*HALVES[0], span(1, "", trace=2), {"traceId": "0"}]), "first")
    printed = command("traces", "import", first, written(request(HALVES[1])))
    assert "Traces in shop: 1 made a row, 0 share one, 1 made none, 0 unchanged." in printed
    assert "No span of a known convention: 1." in printed and "Spans left out: 1." in printed


def test_a_whole_trace_replaces_one_that_made_no_row_but_never_a_row(command):
    def imported(spans):
        return command("traces", "import", written(request(spans)), "--json")

    assert imported(SPANS[:2])["no_row"] == {"no_root": 1}
    assert imported(SPANS)["added"] == 1
    for _ in range(2):
        assert imported([*SPANS, span(20, "TOOL", 11)])["unchanged"] == 1
    assert (Trace.objects.get().late_spans, Row.objects.get().unscored_context) == (1, [])


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (LINES + b'{"resourceSpans": ann@example.com', "line 3: This is not JSON"),
        (b'{"context": {"trace_id": "ann@example.com"}}', "line 1: This is no span of Phoenix's"),
        (FILES["the Collector's proto"][:-5], "cut short"),
        (FILES["gzip"][:-5], "not gzip"),
        (b"question,answer\nann@example.com,b\n", "neither OTLP nor"),
        (b'{"question": "ann@example.com?"}', "There is no span to read"),
        (b"", "There is no span to read"),
        (FILES["Phoenix's lines"], "--dataset"),
    ],
    ids=range(8),
)
def test_a_bad_file_stores_nothing_and_is_not_quoted(command, data, why):
    printed = command("traces", "import", written(data, "ann@example.com.json"), code=2)
    assert why in printed and "example.com" not in printed
    assert not Dataset.objects.exists()
