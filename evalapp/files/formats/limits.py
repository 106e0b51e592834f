"""What a file may hold. The limits on one row are with its record."""

from labeling.errors import InputError

MAX_BYTES = 2 * 2**30  # also once a workbook or Parquet is unpacked
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELL = 16 * 2**20  # characters; one cell may hold all of a row's chunks
MAX_NESTING = 100
MAX_REJECTS = 10_000


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"a file may have {MAX_BYTES >> 30} GB once it is unpacked.")


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"a file may have {MAX_ROWS:,} rows.")
