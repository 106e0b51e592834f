"""Reads a stream up to a limit on its size, and unpacks gzip or zstd on the way."""

import gzip
import zlib
from typing import IO, Literal

import zstandard

from evalapp.production.limits import TooLarge
from labeling.errors import InputError

Packing = Literal["gzip", "zstd"]
_MAGIC: dict[bytes, Packing] = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_BYTES_AT_ONCE = 2**20


def packing_of(data: bytes) -> Packing | None:
    return next((packing for magic, packing in _MAGIC.items() if data.startswith(magic)), None)


def read_at_most(stream: IO[bytes], limit: int, packing: Packing | None = None) -> bytes:
    data = bytearray()
    unpacked = _open_unpacked(stream, packing)
    try:
        while piece := unpacked.read(_BYTES_AT_ONCE):
            data += piece
            if len(data) > limit:
                raise TooLarge(f"The limit is {limit >> 20} MB, also once it is unpacked.")
    except (gzip.BadGzipFile, EOFError, zlib.error, zstandard.ZstdError):
        raise InputError(f"This is not {packing}, or it is cut short.") from None
    return bytes(data)


def _open_unpacked(stream: IO[bytes], packing: Packing | None) -> IO[bytes] | gzip.GzipFile:
    if packing == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
    return gzip.GzipFile(fileobj=stream, mode="rb") if packing else stream
