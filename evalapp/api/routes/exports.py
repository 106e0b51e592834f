from enum import StrEnum

from django.http import FileResponse
from ninja import Query, Router

from evalapp.api.access import Call
from evalapp.api.filters import RowFilters
from evalapp.api.shapes import Json, Phrase
from evalapp.files.exports.downloading import as_download
from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options

of_a_dataset = Router(tags=["Exports"])

Format = StrEnum("Format", list(FORMATS))  # type: ignore[misc]
Format.__doc__ = "\n".join(f"- `{name}`: {one.about}" for name, one in FORMATS.items())
_FILES: Json = {one.content_type.partition(";")[0]: {} for one in FORMATS.values()}


class ExportQuery(RowFilters):
    format: Format
    slice: Phrase = ""
    """Such as `tag:lang=en` or `length:short`."""
    no_names: bool = False
    """Number the annotators, in `xlsx` and `csv`."""
    semicolons: bool = False
    """And decimal commas, in `csv`."""


@of_a_dataset.get("/export", openapi_extra={"responses": {200: {"content": _FILES}}})
def export_dataset(request: Call, query: Query[ExportQuery]) -> FileResponse:
    """The file that `evalapp export` writes.

    `xlsx`, `csv` and `jsonl` hold scores, so labels that you later give to their rows are marked
    not blind.
    """
    url = request.build_absolute_uri("/")
    options = Options(query.filters, query.slice, query.no_names, query.semicolons, url)
    return as_download(request.user, request.dataset, query.format, options)
