"""Writes and reads a backup: lines of JSON in gzip, as docs/reference/deployment.md describes.

The first line is a `Header`. Each table is a `Heading`, then one array for each of its records.
People keep these files for years: a change takes a new FORMAT, and the old ones stay readable.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from labeling.errors import InputError

FORMAT = 1
DAMAGED = "The backup is cut or damaged."
_FIRST_BYTES = b'{"evalapp_backup":'
_END_OF_TABLE = b"null\n"
_GZIP_LEVEL = 3  # The default level takes several times as long, to save a few percent.

Record = list[Any]


class Header(BaseModel):
    evalapp_backup: int = FORMAT
    version: str
    made: datetime
    secret_key: str
    migrations: list[tuple[str, str]]


class Heading(BaseModel):
    table: str
    columns: list[str]
    last_id: int | None  # the highest id that the table has ever given out


Section = tuple[Heading, Iterator[Record]]


def write(out: IO[bytes], header: Header, sections: Iterable[Section]) -> dict[str, int]:
    """Returns how many records each table had."""
    counts = {}
    with gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=out) as packed:
        packed.write(header.model_dump_json().encode() + b"\n")
        for heading, records in sections:
            packed.write(heading.model_dump_json().encode() + b"\n")
            counts[heading.table] = 0
            for record in records:
                packed.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
                counts[heading.table] += 1
            packed.write(_END_OF_TABLE)
    return counts


def verified_header(file: IO[bytes]) -> Header:
    """Reads all of the file, since gzip's checksum comes last."""
    try:
        with _unpack(file) as lines:
            if not _begins_like_a_backup(lines):
                raise InputError("This is not a file that `evalapp backup` wrote.")
            header = json.loads(_FIRST_BYTES + lines.readline())
            while lines.read(2**20):
                pass
        number = header["evalapp_backup"]
        if number != FORMAT:
            raise InputError(f"The backup has format {number}. Upgrade evalapp to restore it.")
        return Header.model_validate(header)
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError) as error:
        raise InputError(DAMAGED) from error


def read_sections(file: IO[bytes]) -> Iterator[Section]:
    """The caller must use up a section's records before it takes the next section."""
    with _unpack(file) as lines:
        lines.readline()
        for line in lines:
            try:
                heading = Heading.model_validate_json(line)
            except ValidationError as error:
                raise InputError(DAMAGED) from error
            yield heading, _read_records(lines)


def _read_records(lines: Iterable[bytes]) -> Iterator[Record]:
    for line in lines:
        if line == _END_OF_TABLE:
            return
        yield json.loads(line)
    # A backup that failed midway, on its way to a pipe, is still valid gzip.
    raise InputError(DAMAGED)


def _unpack(file: IO[bytes]) -> gzip.GzipFile:
    file.seek(0)
    return gzip.GzipFile(mode="rb", fileobj=file)


def _begins_like_a_backup(lines: gzip.GzipFile) -> bool:
    try:
        return lines.read(len(_FIRST_BYTES)) == _FIRST_BYTES
    except gzip.BadGzipFile:
        return False
