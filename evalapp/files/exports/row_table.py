"""Writes CSV that Excel opens rightly: a line for each row, with its labels, oracles and scores."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from evalapp.files.exports.selection import Options, Selection
from evalapp.files.formats.cell_text import MAX_CELL, fitted, guarded, if_usable
from evalapp.files.rows import own_tables
from evalapp.judging.models import Pin, Score
from evalapp.judging.scores.latest import latest_scores
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import Claim, Label, RowState, Source
from labeling.datasets.models import Dataset
from labeling.oracle.steps import Part, Step

_FIELDS = ("rag_version", "question", "contexts", "answer", "reference", "tags")
_BATCH = 2000


def write(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    selection = Selection(dataset, rag_version, options)
    semicolons = selection.options.semicolons

    def cell(value: Any) -> str:
        if isinstance(value, list | dict):
            return fitted(json.dumps(value, ensure_ascii=False))
        if isinstance(value, str):
            return guarded(fitted(value, MAX_CELL - 1))
        return "" if value is None else str(value).replace(".", "," if semicolons else ".")

    # The byte-order mark tells Excel that it is UTF-8.
    text = io.TextIOWrapper(out, "utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=";" if semicolons else ",")
    writer.writerows(map(cell, line) for line in _lines(selection))
    text.detach()


def _lines(selection: Selection) -> Iterator[list[Any]]:
    dataset = selection.dataset
    having = RowState.objects.of(dataset).exclude(oracles={}).values_list("oracles", flat=True)
    oracles = own_tables.oracle_columns(dataset, having.distinct())
    pins = Pin.objects.filter(pk__in=Score.objects.filter(dataset=dataset).values("pin")).order_by(
        "pk"
    )
    yield ["id", *_FIELDS, "claims", "state", *oracles.values(), *map(own_tables.pin_column, pins)]
    states = RowState.objects.order_by("pk").values_list(
        "pk", "stage", "exclusion", "oracles", "row__key", *(f"row__{name}" for name in _FIELDS)
    )
    for batch in in_batches(selection.row_ids, _BATCH):
        claims, scores = _claims(selection, batch), _scores(batch)
        for pk, stage, exclusion, own, *fields in states.filter(pk__in=batch):
            figures = [*map(own.get, oracles), *(scores.get((pk, pin.pk)) for pin in pins)]
            state = own_tables.state_of(stage, exclusion)
            yield [*fields, claims[pk], state, *(None if exclusion else one for one in figures)]


def _claims(selection: Selection, row_ids: list[int]) -> dict[int, list[dict[str, Any]]]:
    """The answer's, each with everyone's present label. Ledgers would take ten times as long."""
    labels: dict[int | None, dict[object, dict[str, Any]]] = defaultdict(dict)
    given = Label.objects.filter(row__in=row_ids, step=Step.SUPPORT).order_by("pk")
    columns = ("claim", "annotator", "verdict", "source", "is_decision", "blind", "created")
    for claim, name, verdict, source, is_decision, blind, time in given.values_list(*columns):
        if source == Source.HUMAN or selection.dataset.model_labelled:
            label: dict[str, Any] = {"annotator": selection.name(name), "verdict": verdict}
            label["time"] = time.isoformat()  # so that an old file never undoes a newer label
            label |= {"source": source} if source == Source.MODEL else {}
            label |= {"decision": True} if is_decision else {}
            label |= {} if blind else {"blind": False}
            labels[claim][is_decision or (name, source)] = label
    claims: dict[int, list[dict[str, Any]]] = defaultdict(list)
    # Under made-up names, an import would count each person's labels a second time.
    key = "unnamed_labels" if selection.options.no_names else "labels"
    current = Claim.objects.filter(row__in=row_ids, part=Part.ANSWER, position__isnull=False)
    for pk, row_id, text in current.order_by("position").values_list("pk", "row", "text"):
        claims[row_id].append({"text": text, key: list(labels[pk].values())})
    return claims


def _scores(row_ids: list[int]) -> dict[tuple[int, int], float | str | None]:
    latest = latest_scores(Score.objects.filter(row__in=row_ids), "returned", "value", "outcome")
    return {
        (row_id, pin_id): if_usable(*score)
        for pin_id, of_pin in latest.items()
        for row_id, score in of_pin.items()
    }
