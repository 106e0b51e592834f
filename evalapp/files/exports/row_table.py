"""Writes a CSV file for Excel: a line for each row, with its labels, oracles and scores."""

import codecs
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from pydantic_core import from_json, to_json

from evalapp.comparison.loading.bulk import among, as_text
from evalapp.files.exports.remarks import RemarkColumns
from evalapp.files.exports.selection import Selection
from evalapp.files.formats.cell_text import MAX_CELL, fit_to_cell, if_usable, with_formula_guard
from evalapp.files.rows import own_tables
from evalapp.judging.models import Pin, Score
from evalapp.judging.scores.latest import latest_scores
from evalapp.judging.scores.missing import lack_in_words, missing_fields_by_score
from labeling.annotation.leading.agreement import verdicts_by_item
from labeling.annotation.models import Claim, Label, RowState, Source
from labeling.datasets.models import Row
from labeling.oracle.own_questions import key_and_version
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Json

_FIELDS = ("rag_version", "question", "contexts", "answer", "reference", "tags")
_COLUMNS = (
    *("pk", "stage", "exclusion", as_text("oracles")),
    *("row__key", "row__rag_version", "row__question", as_text("row__contexts")),
    *("row__answer", "row__reference", as_text("row__tags")),
)
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    delimiter, decimal_mark = (";", ",") if selection.options.semicolons else (",", ".")
    out.write(codecs.BOM_UTF8)  # It tells Excel that the file is UTF-8.
    for line in _lines(selection):
        cells = [_quoted(_cell(value, decimal_mark), delimiter) for value in line]
        out.write(f"{delimiter.join(cells)}\r\n".encode())


def _cell(value: Any, decimal_mark: str) -> str:
    if isinstance(value, str):
        # The guard may add a character.
        return with_formula_guard(fit_to_cell(value, MAX_CELL - 1))
    if isinstance(value, list | dict):
        return fit_to_cell(_as_json(value))
    if isinstance(value, bytes):  # It is JSON already.
        return fit_to_cell(value.decode())
    return "" if value is None else str(value).replace(".", decimal_mark)


def _quoted(cell: str, delimiter: str) -> str:
    """Quotes as the `csv` module does, which takes ten times as long for a long text."""
    if '"' in cell or delimiter in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _lines(selection: Selection) -> Iterator[list[Any]]:
    """The header, and then the values of each row."""
    dataset = selection.dataset
    in_use = RowState.objects.of(dataset).exclude(oracles={}).values_list("oracles", flat=True)
    oracle_columns = own_tables.oracle_columns(dataset, in_use.distinct().iterator())
    scores_of_dataset = Score.objects.filter(dataset=dataset)
    pins = Pin.objects.filter(pk__in=scores_of_dataset.values("pin")).order_by("pk")
    pin_ids = [pin.pk for pin in pins]
    pin_columns = [own_tables.pin_column(pin) for pin in pins]
    remarks = RemarkColumns(selection)
    of_turns = own_tables.conversation_columns(dataset)
    keys = list(dataset.catalogue.questions)
    derived_columns = [*oracle_columns.values(), *pin_columns, *map(own_tables.labels_column, keys)]
    yield ["id", *_FIELDS, "claims", "state", *derived_columns, *of_turns, *remarks.headings]
    states = RowState.objects.order_by("pk").values_list(*_COLUMNS)
    for batch in selection.batches():
        with selection.reading(batch):
            stored = list(states.filter(pk__in=among(batch)))
            claims, scores = _claims_by_row(selection, batch), _scores_by_row_and_pin(batch)
            own_labels = _own_labels_by_row_and_key(selection, batch) if keys else {}
            rows = Row.objects.in_bulk(batch) if of_turns else {}
            remarks_by_row = remarks.cells_by_row(batch)
        for row_id, stage, exclusion, oracles, *fields in stored:
            key, rag_version, question, chunks, answer, reference, tags = fields
            figures = list(map(from_json(oracles).get, oracle_columns))
            figures += [scores.get((row_id, pin_id)) for pin_id in pin_ids]
            if exclusion:
                figures = [None] * len(figures)
            yield [
                key,
                rag_version,
                question,
                _chunks_as_json(from_json(chunks)),
                answer,
                reference,
                from_json(tags),
                claims.get(row_id, b"[]"),
                own_tables.state_of(stage, exclusion),
                *figures,
                *[own_labels.get((row_id, question_key)) for question_key in keys],
                *(own_tables.conversation_cells(rows[row_id]) if of_turns else ()),
                *remarks_by_row[row_id],
            ]


def _chunks_as_json(chunks: list[str]) -> bytes:
    """The same text as `json` writes. Chunks are most of a file, and pydantic is quicker."""
    return b"[" + b", ".join(map(to_json, chunks)) + b"]"


def _claims_by_row(selection: Selection, row_ids: list[int]) -> dict[int, list[Json]]:
    """The claims of each answer, with their labels. Loading ledgers takes ten times as long."""
    labels = _present_labels_by_claim(selection, row_ids)
    # An import leaves `unnamed_labels` out. Under made-up names, each label would count twice.
    labels_key = "unnamed_labels" if selection.options.no_names else "labels"
    claims = defaultdict(list)
    current = Claim.objects.filter(row__in=among(row_ids), part=Part.ANSWER, position__isnull=False)
    for claim_id, row_id, text in current.order_by("position").values_list("pk", "row", "text"):
        claims[row_id].append({"text": text, labels_key: list(labels[claim_id].values())})
    return claims


def _present_labels_by_claim(
    selection: Selection, row_ids: list[int]
) -> dict[int | None, dict[object, Json]]:
    """Each claim keeps the last label of each annotator, and the last decision of any lead."""
    labels: dict[int | None, dict[object, Json]] = defaultdict(dict)
    history = Label.objects.filter(row__in=among(row_ids), step=Step.SUPPORT).order_by("pk")
    history = history.exclude(chunks_only=True, row__chunks_only=False)
    columns = ("claim", "annotator", "verdict", "source", "is_decision", "blind", "created")
    stored = history.values_list(*columns, "note", "kinds")
    for claim_id, name, verdict, source, is_decision, blind, time, note, kinds in stored:
        if source != Source.HUMAN and not selection.dataset.model_labelled:
            continue
        # With its time, a label from an old file never replaces a newer one on import.
        label: Json = {"annotator": selection.name_to_show(name), "verdict": verdict}
        label["time"] = time.isoformat()
        if source == Source.MODEL:
            label["source"] = source
        if is_decision:
            label["decision"] = True
        if not blind:
            label["blind"] = False
        if note:
            label["note"] = note
        if kinds:
            label["kinds"] = selection.kind_names.present_names(kinds)
        author = "decision" if is_decision else (name, source)
        labels[claim_id][author] = label
    return labels


def _own_labels_by_row_and_key(
    selection: Selection, row_ids: list[int]
) -> dict[tuple[int, str], list[Json]]:
    """Each person's last answer to every version of the own questions, and the decisions."""
    dataset = selection.dataset
    labels: dict[tuple[int, str], list[Json]] = defaultdict(list)
    for step, step_spec in dataset.catalogue.steps.items():
        key, version = key_and_version(step)
        if key not in dataset.catalogue.questions:
            continue
        for item in verdicts_by_item(dataset, step, row_ids):
            about: Json = {"question_version": version}
            if not step_spec.is_about_row:
                about[step_spec.unit] = item.place
            for name, verdict in item.verdicts.items():
                label = {"annotator": selection.name_to_show(name), "verdict": verdict}
                labels[item.row_id, key].append(label | about)
            if item.decision:
                labels[item.row_id, key].append(
                    {"decision": True, "verdict": item.decision} | about
                )
    return labels


def _scores_by_row_and_pin(row_ids: list[int]) -> dict[tuple[int, int], float | str | None]:
    columns = ("pk", "outcome", "returned", "value")
    latest = latest_scores(Score.objects.filter(row__in=among(row_ids)), *columns)
    scores = (score for scores_by_row in latest.values() for score in scores_by_row.values())
    missing = missing_fields_by_score((score_id, outcome) for score_id, outcome, _, _ in scores)
    lacks = {score_id: lack_in_words(fields) for score_id, fields in missing.items()}
    return {
        (row_id, pin_id): if_usable(returned, value, outcome, lacks.get(score_id, ""))
        for pin_id, scores_by_row in latest.items()
        for row_id, (score_id, outcome, returned, value) in scores_by_row.items()
    }
