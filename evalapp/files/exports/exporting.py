"""The formats that a dataset can be exported in."""

from collections.abc import Iterable
from typing import IO, Any, NamedTuple, Protocol

from django.utils.module_loading import import_string

from evalapp.files.exports.selection import Options
from evalapp.judging.models import Score
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Writer(Protocol):
    def __call__(
        self,
        dataset: Dataset,
        rag_version: str | None,
        out: IO[bytes],
        options: Options | None = None,
    ) -> None: ...


def _loaded_when_used(path: str) -> Writer:
    """Imports the writer at its first call, since openpyxl is slow to load and seldom needed."""

    def write(*arguments: Any, **named: Any) -> None:
        import_string(path)(*arguments, **named)

    return write


class Format(NamedTuple):
    title: str
    about: str
    content_type: str
    write: Writer
    extension: str
    has_scores: bool = True


FORMATS = {
    "xlsx": Format(
        "Workbook",
        "A summary, rows, claims with their labels, disagreements, failures, scores and pins.",
        _XLSX,
        _loaded_when_used("evalapp.files.exports.workbook.write"),
        "xlsx",
    ),
    "csv": Format(
        "CSV",
        "A line for each row, with its labels, oracles and latest scores.",
        "text/csv; charset=utf-8",
        _loaded_when_used("evalapp.files.exports.row_table.write"),
        "csv",
    ),
    "jsonl": Format(
        "Row format",
        "Everything, with the history and the judges' replies. Importing it loses nothing.",
        "application/jsonl",
        _loaded_when_used("evalapp.files.exports.row_format.write"),
        "jsonl",
    ),
    "labelling": Format(
        "Labelling sheet",
        "For someone who will not sign in: each claim with a drop-down, and no score or label.",
        _XLSX,
        _loaded_when_used("evalapp.files.labelling_sheet.writing.write"),
        "xlsx",
        has_scores=False,
    ),
    "ragas": Format(
        "For Ragas",
        "The rows alone. Read it with EvaluationDataset.from_jsonl.",
        "application/jsonl",
        _loaded_when_used("evalapp.files.exports.for_frameworks.write_ragas"),
        "jsonl",
        has_scores=False,
    ),
    "deepeval": Format(
        "For DeepEval",
        "The rows alone. Read it with EvaluationDataset.add_goldens_from_json_file.",
        "application/json",
        _loaded_when_used("evalapp.files.exports.for_frameworks.write_deepeval"),
        "json",
        has_scores=False,
    ),
}


def check_options(format_name: str, options: Options) -> None:
    if options.no_names and format_name == "jsonl":
        refusal = "The row format holds everything, names too. Choose xlsx or csv."
        raise InputError(refusal).at("no_names")
    if options.semicolons and format_name != "csv":
        raise InputError("Only a CSV has semicolons.").at("semicolons")


def rows_with_scores_in(dataset: Dataset, format_name: str, row_ids: Iterable[int]) -> set[int]:
    """The ids of the exported rows whose scores a reader of the export sees.

    Call this after the export is written, since a run may have added scores meanwhile.
    """
    if not FORMATS[format_name].has_scores:
        return set()
    scored = Score.objects.filter(dataset=dataset).order_by().values_list("row", flat=True)
    return set(scored.distinct()).intersection(row_ids)


def record_export(
    dataset: Dataset, format_name: str, options: Options, rag_version: str | None
) -> None:
    """Writes the audit log. It names the filters without their values, which may quote a row."""
    names = list(options.filters)
    if options.slice:
        names.append("slice")
    if rag_version and "rag_version" not in names:
        names.append("rag_version")
    rows = f"the rows chosen by {', '.join(names)}" if names else "all rows"
    record(Kind.EXPORT, f"Exported {rows} as {format_name}.", dataset)
