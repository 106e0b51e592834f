"""The formats that a dataset can be exported in."""

from collections.abc import Callable
from typing import IO, NamedTuple

from evalapp.files import row_format, workbook
from labeling.datasets.models import Dataset


class Format(NamedTuple):
    title: str
    about: str
    content_type: str
    write: Callable[[Dataset, str | None, IO[bytes]], None]


FORMATS = {
    "xlsx": Format(
        "Workbook",
        "Rows, claims with their labels, the latest scores, and pins. A NaN is written as NaN.",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        workbook.write,
    ),
    "jsonl": Format(
        "Row format",
        "Everything, with the history and the judges' replies. Importing it loses nothing.",
        "application/jsonl",
        row_format.write,
    ),
}
