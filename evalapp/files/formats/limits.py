"""The limits on a whole file. The limits on one row are in the records of the row format."""

from labeling.errors import InputError

MAX_BYTES = 2 * 2**30  # It also holds for a workbook or Parquet file once that is unpacked.
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELL_TO_READ = 16 * 2**20  # characters; one cell may hold all of a row's chunks
MAX_NESTING = 100
MAX_REJECTS = 10_000


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"a file may have {MAX_BYTES >> 30} GB once it is unpacked.")


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"a file may have {MAX_ROWS:,} rows.")
