"""Writes a CSV file for Excel: a line for each row, with its labels, oracles and scores."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from evalapp.files.exports.remarks import RemarkColumns
from evalapp.files.exports.selection import Selection
from evalapp.files.formats.cell_text import MAX_CELL, fit_to_cell, if_usable, with_formula_guard
from evalapp.files.rows import own_tables
from evalapp.judging.models import Pin, Score
from evalapp.judging.scores.latest import latest_scores
from evalapp.judging.scores.missing import lack_in_words, missing_fields_by_score
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.leading.agreement import verdicts_by_item
from labeling.annotation.models import Claim, Label, RowState, Source
from labeling.datasets.models import Row
from labeling.oracle.own_questions import key_and_version
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Json

_FIELDS = ("rag_version", "question", "contexts", "answer", "reference", "tags")
_ROWS_AT_ONCE = 2000


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    delimiter, decimal_mark = (";", ",") if selection.options.semicolons else (",", ".")
    # The byte-order mark tells Excel that the file is UTF-8.
    text = io.TextIOWrapper(out, "utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=delimiter)
    for line in _lines(selection):
        writer.writerow([_cell(value, decimal_mark) for value in line])
    text.detach()


def _cell(value: Any, decimal_mark: str) -> str:
    if isinstance(value, list | dict):
        return fit_to_cell(json.dumps(value, ensure_ascii=False))
    if isinstance(value, str):
        # The guard may add a character.
        return with_formula_guard(fit_to_cell(value, MAX_CELL - 1))
    return "" if value is None else str(value).replace(".", decimal_mark)


def _lines(selection: Selection) -> Iterator[list[Any]]:
    """The header, and then the values of each row."""
    dataset = selection.dataset
    in_use = RowState.objects.of(dataset).exclude(oracles={}).values_list("oracles", flat=True)
    oracle_columns = own_tables.oracle_columns(dataset, in_use.distinct())
    pin_ids = Score.objects.filter(dataset=dataset).values("pin")
    pins = Pin.objects.filter(pk__in=pin_ids).order_by("pk")
    pin_columns = [own_tables.pin_column(pin) for pin in pins]
    remarks = RemarkColumns(selection)
    of_turns = own_tables.conversation_columns(dataset)
    keys = list(dataset.catalogue.questions)
    derived_columns = [*oracle_columns.values(), *pin_columns, *map(own_tables.labels_column, keys)]
    yield ["id", *_FIELDS, "claims", "state", *derived_columns, *of_turns, *remarks.headings]
    states = RowState.objects.order_by("pk").values_list(
        "pk", "stage", "exclusion", "oracles", "row__key", *(f"row__{name}" for name in _FIELDS)
    )
    for batch in in_batches(selection.row_ids, _ROWS_AT_ONCE):
        claims, scores = _claims_by_row(selection, batch), _scores_by_row_and_pin(batch)
        own_labels = _own_labels_by_row_and_key(selection, batch) if keys else {}
        rows = Row.objects.in_bulk(batch) if of_turns else {}
        remarks_by_row = remarks.cells_by_row(batch)
        for row_id, stage, exclusion, oracles, *fields in states.filter(pk__in=batch):
            figures = [oracles.get(oracle) for oracle in oracle_columns]
            figures += [scores.get((row_id, pin.pk)) for pin in pins]
            if exclusion:
                figures = [None] * len(figures)
            labels = [own_labels.get((row_id, key)) for key in keys]
            yield [
                *fields,
                claims[row_id],
                own_tables.state_of(stage, exclusion),
                *figures,
                *labels,
                *(own_tables.conversation_cells(rows[row_id]) if of_turns else ()),
                *remarks_by_row[row_id],
            ]


def _claims_by_row(selection: Selection, row_ids: list[int]) -> dict[int, list[Json]]:
    """The claims of each answer, with their labels. Loading ledgers takes ten times as long."""
    labels = _present_labels_by_claim(selection, row_ids)
    # An import leaves `unnamed_labels` out. Under made-up names, each label would count twice.
    labels_key = "unnamed_labels" if selection.options.no_names else "labels"
    claims = defaultdict(list)
    current = Claim.objects.filter(row__in=row_ids, part=Part.ANSWER, position__isnull=False)
    for claim_id, row_id, text in current.order_by("position").values_list("pk", "row", "text"):
        claims[row_id].append({"text": text, labels_key: list(labels[claim_id].values())})
    return claims


def _present_labels_by_claim(
    selection: Selection, row_ids: list[int]
) -> dict[int | None, dict[object, Json]]:
    """Each claim keeps the last label of each annotator, and the last decision of any lead."""
    labels: dict[int | None, dict[object, Json]] = defaultdict(dict)
    history = Label.objects.filter(row__in=row_ids, step=Step.SUPPORT).order_by("pk")
    history = history.exclude(chunks_only=True, row__chunks_only=False)
    columns = ("claim", "annotator", "verdict", "source", "is_decision", "blind", "created")
    listed = history.values_list(*columns, "note", "kinds")
    for claim_id, name, verdict, source, is_decision, blind, time, note, kinds in listed:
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
    latest = latest_scores(Score.objects.filter(row__in=row_ids), *columns)
    scores = (score for scores_by_row in latest.values() for score in scores_by_row.values())
    missing = missing_fields_by_score((score_id, outcome) for score_id, outcome, _, _ in scores)
    lacks = {score_id: lack_in_words(fields) for score_id, fields in missing.items()}
    return {
        (row_id, pin_id): if_usable(returned, value, outcome, lacks.get(score_id, ""))
        for pin_id, scores_by_row in latest.items()
        for row_id, (score_id, outcome, returned, value) in scores_by_row.items()
    }
