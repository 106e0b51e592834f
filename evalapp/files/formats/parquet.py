"""Reads the rows of a Parquet file, as the values that JSON would give."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalapp.files.formats.entries import Entry
from evalapp.files.formats.limits import check_rows, check_unpacked
from labeling.errors import InputError

_BATCH_ROWS = 200


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def read(path: Path) -> Iterator[Entry]:
    # pyarrow is imported only when needed, because it adds tens of megabytes to a process.
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            metadata = file.metadata
            check_rows(metadata.num_rows)
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            check_unpacked(sum(group.total_byte_size for group in groups))
            row_number, unpacked_size = 0, 0
            for batch in file.iter_batches(_BATCH_ROWS):
                # The sizes in the metadata count a repeated text only once, so check again.
                unpacked_size += batch.nbytes
                check_unpacked(unpacked_size)
                for row in batch.to_pylist(maps_as_pydicts="strict"):
                    row_number += 1
                    yield Entry(f"row {row_number}", _as_json(row))
    except (pyarrow.ArrowException, OSError, KeyError, OverflowError, ValueError) as error:
        cause = str(error).strip().rstrip(".")
        raise InputError(f"the Parquet file cannot be read: {cause}.") from error


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, bytes):  # Some writers do not mark their text as text.
        return value.decode(errors="surrogateescape")
    return value if value is None or isinstance(value, str | int) else str(value)
