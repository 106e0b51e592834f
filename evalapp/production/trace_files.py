"""Reads files of traces: the Collector's, OTLP requests, and Phoenix's.

An error never quotes a file's contents, because they are not masked yet.
"""

import json
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from evalapp.files.formats import parquet
from evalapp.production import otlp
from evalapp.production.limits import MAX_FILE, check_span_count
from evalapp.production.packing import packing_of, read_at_most
from evalapp.production.phoenix import spans as phoenix
from labeling.errors import InputError
from labeling.text.storable import make_storable

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*[\[{]\s*["{\]}]')
_WHITESPACE = re.compile(r"\s*")
# This is the tag of `resource_spans`. The length of a message under 160 MB cannot begin with it.
_PROTOBUF_START = b"\n"


def read_files(paths: Iterable[Path]) -> otlp.SpanBatch:
    """Reads all files before it returns, because the Collector may split a trace between two."""
    total = otlp.SpanBatch()
    for path in paths:
        try:
            for batch in _read_file(path):
                total.add(batch)
                check_span_count(total.count, "Import fewer at a time.")
        except OSError as error:
            raise InputError(make_storable(f"{path.name}: {error.strerror}.")) from error
        except InputError as error:
            raise InputError(make_storable(f"{path.name}: {error}")) from error
    if not total.count:
        raise InputError(" ".join(["There is no span to read.", *total.rejected]))
    return total


def _read_file(path: Path) -> Iterator[otlp.SpanBatch]:
    if parquet.is_parquet(path):
        for entry in parquet.read(path):
            yield _read_document(entry.content, entry.place)
        return
    with path.open("rb") as file:
        data = _unpack(read_at_most(file, MAX_FILE))
    if _JSON_START.match(data) or data.startswith(_PROTOBUF_START):
        yield from _read_message(data)
    else:
        for message in _split_frames(data):
            yield from _read_message(_unpack(message))


def _unpack(data: bytes) -> bytes:
    packing = packing_of(data)
    return read_at_most(BytesIO(data), MAX_FILE, packing) if packing else data


def _split_frames(data: bytes) -> Iterator[bytes]:
    """Splits a file in which the Collector has put a length of four bytes before each message."""
    end = 0
    while end < len(data):
        start = end + 4
        end = start + int.from_bytes(data[end:start])
        if end > len(data):
            raise InputError("This is neither OTLP nor an export of Phoenix, or it is cut short.")
        if end > start:
            yield data[start:end]


def _read_message(data: bytes) -> Iterator[otlp.SpanBatch]:
    if not _JSON_START.match(data):
        yield otlp.read_spans(otlp.from_protobuf(data))
        return
    for place, document in _json_documents(data):
        # Phoenix's client writes a list of spans, and its API wraps that list in `data`.
        content = document.get("data", document) if isinstance(document, dict) else document
        items = content if isinstance(content, list) else [content]
        for item in items:
            yield _read_document(item, place)


def _json_documents(data: bytes) -> Iterator[tuple[str, Any]]:
    """Each JSON document in the data, with the line on which it begins."""
    decoder = json.JSONDecoder()
    line = 1
    start = end = 0
    try:
        text = data.decode("utf-8-sig")
        while (gap := _WHITESPACE.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            document, end = decoder.raw_decode(text, start)
            yield f"line {line}", document
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: This is not JSON, or it is cut short.") from None
    except (ValueError, RecursionError):
        raise InputError("This is not JSON in UTF-8, or it is nested too deep.") from None


def _read_document(document: Any, place: str) -> otlp.SpanBatch:
    try:
        if phoenix.is_span(document):
            # Phoenix's files name no dataset, so the key is empty.
            return otlp.SpanBatch({"": [phoenix.read_span(document)]})
        return otlp.read_spans(otlp.from_document(document))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
