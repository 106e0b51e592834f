"""Reads files of traces: the Collector's, OTLP requests, and Phoenix's. No error quotes them."""

import json
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from evalapp.files.formats import parquet
from evalapp.production import otlp
from evalapp.production.limits import MAX_FILE, check_spans
from evalapp.production.packing import packing_of, read_at_most
from evalapp.production.phoenix import spans as phoenix
from labeling.errors import InputError
from labeling.text.storable import make_storable

_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*[\[{]\s*["{\]}]')
_GAP = re.compile(r"\s*")
_BARE_PROTOBUF = b"\n"  # the tag of `resource_spans`. No length of under 160 MB begins so


def read_files(paths: Iterable[Path]) -> otlp.Sent:
    """All at once, since a trace may go on in the next of the Collector's files."""
    whole = otlp.Sent()
    for path in paths:
        try:
            for sent in _read(path):
                whole.add(sent)
                check_spans(whole.count, "Import fewer at a time.")
        except OSError as error:
            raise InputError(make_storable(f"{path.name}: {error.strerror}.")) from error
        except InputError as error:
            raise InputError(make_storable(f"{path.name}: {error}")) from error
    if not whole.count:
        raise InputError(" ".join(["There is no span to read.", *whole.rejected]))
    return whole


def _read(path: Path) -> Iterator[otlp.Sent]:
    if parquet.is_parquet(path):
        for entry in parquet.read(path):
            yield _of_document(entry.given, entry.place)
        return
    with path.open("rb") as file:
        data = _unpacked(read_at_most(file, MAX_FILE))
    if _JSON.match(data) or data.startswith(_BARE_PROTOBUF):
        yield from _of_message(data)
    else:
        for message in _framed(data):
            yield from _of_message(_unpacked(message))


def _unpacked(data: bytes) -> bytes:
    packing = packing_of(data)
    return read_at_most(BytesIO(data), MAX_FILE, packing) if packing else data


def _framed(data: bytes) -> Iterator[bytes]:
    """The Collector puts its length, in four bytes, before each message that is not a line."""
    end = 0
    while end < len(data):
        start = end + 4
        end = start + int.from_bytes(data[end:start])
        if end > len(data):
            raise InputError("This is neither OTLP nor an export of Phoenix, or it is cut short.")
        if end > start:
            yield data[start:end]


def _of_message(data: bytes) -> Iterator[otlp.Sent]:
    if not _JSON.match(data):
        yield otlp.read_spans(otlp.from_protobuf(data))
        return
    for place, document in _documents(data):
        # A list is Phoenix's client's, and `data` its API's.
        inner = document.get("data", document) if isinstance(document, dict) else document
        for one in inner if isinstance(inner, list) else [inner]:
            yield _of_document(one, place)


def _documents(data: bytes) -> Iterator[tuple[str, Any]]:
    """One, or one a line."""
    try:
        text, decoder = data.decode("utf-8-sig"), json.JSONDecoder()
        line, start, end = 1, 0, 0
        while (gap := _GAP.match(text, end)) and gap.end() < len(text):
            line, start = line + text.count("\n", start, gap.end()), gap.end()
            document, end = decoder.raw_decode(text, start)
            yield f"line {line}", document
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: This is not JSON, or it is cut short.") from None
    except (ValueError, RecursionError):
        raise InputError("This is not JSON in UTF-8, or it is nested too deep.") from None


def _of_document(document: Any, place: str) -> otlp.Sent:
    try:
        if phoenix.is_span(document):
            return otlp.Sent({"": [phoenix.read_span(document)]})
        return otlp.read_spans(otlp.from_document(document))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
