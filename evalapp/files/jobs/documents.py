"""What a job can make. The routes that make their caller wait call the same functions."""

from collections.abc import Callable, Collection
from typing import IO, NamedTuple

from pydantic_core import to_json

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.agreement import current_agreement
from evalapp.comparison.report.as_json import report
from evalapp.comparison.scope import Scope
from evalapp.files.exports.downloading import file_name_for, write_export
from evalapp.files.exports.exporting import FORMATS, describe_export
from evalapp.files.exports.selection import Options
from evalapp.files.models import DocumentJob
from evalapp.snapshots.reading import as_of
from labeling.datasets.models import Dataset
from labeling.errors import blaming
from labeling.text.storable import Json


class Written(NamedTuple):
    """What is needed to hand a result out. These are fields of `DocumentJob`."""

    content_type: str = "application/json"
    file_name: str = ""
    audit_text: str = ""
    scored_rows: Collection[int] = ()


def make_report(dataset: Dataset, parameters: Json) -> tuple[Json, set[int]]:
    """The report, and the ids of the rows whose scores it shows."""
    with as_of(dataset, parameters["snapshot"]) as shown:
        compared, analysis = caching.current_with_tables(shown, Scope.of(parameters))
        document = report(compared, analysis, parameters["threshold"], with_rows=parameters["rows"])
    return document, compared.scored_rows if parameters["rows"] else set()


def make_agreement(dataset: Dataset, parameters: Json) -> Json:
    with as_of(dataset, parameters["snapshot"]) as shown:
        with blaming("step"):
            step = shown.catalogue.step_named(parameters["step"])
        figures = current_agreement(shown, step).as_json()
    return figures | {"model_labelled": shown.model_labelled}


def _write_report(dataset: Dataset, parameters: Json, out: IO[bytes]) -> Written:
    document, scored_rows = make_report(dataset, parameters)
    out.write(to_json(document, inf_nan_mode="null"))
    return Written(scored_rows=scored_rows)


def _write_agreement(dataset: Dataset, parameters: Json, out: IO[bytes]) -> Written:
    out.write(to_json(make_agreement(dataset, parameters), inf_nan_mode="null"))
    return Written()


def _write_export(dataset: Dataset, parameters: Json, out: IO[bytes]) -> Written:
    fields = dict(parameters)
    format_name = fields.pop("format")
    options = Options(**fields)
    scored_rows = write_export(dataset, format_name, options, out)
    return Written(
        content_type=FORMATS[format_name].content_type,
        file_name=file_name_for(dataset, format_name, options),
        audit_text=describe_export(options, format_name),
        scored_rows=scored_rows,
    )


WRITERS: dict[str, Callable[[Dataset, Json, IO[bytes]], Written]] = {
    DocumentJob.Kind.REPORT: _write_report,
    DocumentJob.Kind.AGREEMENT: _write_agreement,
    DocumentJob.Kind.EXPORT: _write_export,
}
