"""The routes that download a dataset in one of the export formats, and a pin as Python."""

from enum import StrEnum

from django.http import FileResponse
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.filters import RowFilters
from evalapp.api.shapes import Phrase
from evalapp.files.exports.downloading import as_download
from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options
from evalapp.judging.scores.used_pins import pins_with_winners
from evalapp.portable.downloading import module_download
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Exports"])

Format = StrEnum("Format", list(FORMATS))  # type: ignore[misc]
Format.__doc__ = "\n".join(f"- `{name}`: {kind.about}" for name, kind in FORMATS.items())
CONTENT_TYPES: Json = {kind.content_type.partition(";")[0]: {} for kind in FORMATS.values()}


class ExportQuery(RowFilters):
    format: Format
    slice: Phrase = ""
    """Such as `tag:lang=en` or `length:short`."""
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""
    no_names: bool = False
    """Number the annotators, in `xlsx` and `csv`."""
    semicolons: bool = False
    """And decimal commas, in `csv`."""

    def options_for(self, request: ApiRequest) -> Options:
        return Options(
            filters=self.filters,
            slice=self.slice,
            snapshot=self.snapshot,
            no_names=self.no_names,
            semicolons=self.semicolons,
            url=request.build_absolute_uri("/"),
        )


@dataset_router.get("/export", openapi_extra={"responses": {200: {"content": CONTENT_TYPES}}})
def export_dataset(request: ApiRequest, query: Query[ExportQuery]) -> FileResponse:
    """The file that `evalapp export` writes.

    `xlsx`, `csv` and `jsonl` hold scores, so labels that you later give to their rows are marked
    not blind. For a large dataset, start a job at /jobs/export.
    """
    return as_download(request.user, request.dataset, query.format, query.options_for(request))


@dataset_router.get(
    "/pins/{pin}/metric", openapi_extra={"responses": {200: {"content": {"text/x-python": {}}}}}
)
def export_metric(request: ApiRequest, pin: str) -> FileResponse:
    """The module that `evalapp export-metric` writes. It builds the metric without evalapp.

    A pin that needs evalapp, such as one of the judge `local`, is refused with the reason.
    """
    for found in pins_with_winners(request.dataset):
        if found.short == pin:
            return module_download(request.dataset, found)
    raise not_found("pin")
