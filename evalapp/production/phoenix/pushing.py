"""Writes scores and oracles to Phoenix, as annotations on spans. No text of a row is sent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evalapp.comparison.loading.oracles import oracle_name
from evalapp.files.rows.own_tables import oracle_columns, pin_column
from evalapp.judging.models import Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import latest_ids
from evalapp.production.phoenix.client import Phoenix
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import oracle_title
from labeling.text.storable import Json

TRACES_AT_ONCE = 100


@dataclass
class Pushed:
    annotations: int = 0
    traces: int = 0
    not_in_phoenix: int = 0  # traces


def push(phoenix: Phoenix, dataset: Dataset) -> Pushed:
    """Phoenix keeps one annotation for each span, name and identifier, so a second push updates."""
    pushed = Pushed()
    states = RowState.objects.of(dataset)
    oracles_of_rows = states.exclude(oracles={}).values_list("oracles", flat=True)
    oracles = list(oracle_columns(dataset, oracles_of_rows.distinct()))
    traces = dataset.traces.filter(row__imported_by__published=True).order_by("pk")
    for batch in in_batches(traces.values_list("pk", flat=True), TRACES_AT_ONCE):
        spans = list(traces.filter(pk__in=batch).values_list("span_id", "row"))
        row_ids = [row_id for _, row_id in spans]
        by_row = _annotations_by_row(dataset, states.filter(pk__in=row_ids), oracles)
        annotations = []
        for span_id, row_id in spans:
            address = {"span_id": span_id, "identifier": f"evalapp:{dataset.name}"}
            annotations += [address | annotation for annotation in by_row[row_id]]
        unknown = phoenix.annotate(annotations)
        stored = [item["span_id"] for item in annotations if item["span_id"] not in unknown]
        pushed.annotations += len(stored)
        pushed.traces += len(set(stored))
        pushed.not_in_phoenix += len(unknown)
    return pushed


def _annotations_by_row(
    dataset: Dataset, states: Iterable[RowState], oracles: list[str]
) -> dict[int, list[Json]]:
    annotations: dict[int, list[Json]] = defaultdict(list)
    excluded = set()
    for state in states:
        annotations[state.pk] = list(_oracle_annotations(dataset, state, oracles))
        if state.exclusion:
            excluded.add(state.pk)
    scores = Score.objects.filter(row__in=list(annotations), gold="")
    latest = set(latest_ids(scores))
    scores = scores.prefetch_related("pin")
    # A pin with no score that counts still sends its newest, to withdraw what was pushed earlier.
    newest = {(score.row_id, score.pin_id): score for score in scores}
    counting = {(score.row_id, score.pin_id): score for score in scores if score.pk in latest}
    for score in (newest | counting).values():
        label = score.outcome if score.pk in latest else "outdated"
        if score.row_id in excluded:
            label = "excluded"
        annotations[score.row_id].append(_score_annotation(score, label))
    return annotations


def _score_annotation(score: Score, label: str) -> Json:
    """Named for its pin, because Phoenix averages all the annotations of one name."""
    pin = score.pin
    return {
        "name": pin_column(pin),
        "annotator_kind": "CODE" if pin.is_external else "LLM",
        "result": {"label": label, "score": score.value if label == Outcome.SCORED else None},
        "metadata": {"pin": pin.short, "judge": pin.judge_label, "returned": score.returned},
    }


def _oracle_annotations(dataset: Dataset, state: RowState, oracles: list[str]) -> Iterator[Json]:
    """A labelled row that lacks an oracle says so, to replace a value that was pushed earlier."""
    if not (state.oracles or state.fixed_parts):
        return
    for oracle in oracles:
        value = None if state.exclusion else state.oracles.get(oracle)
        why_none = "excluded" if state.exclusion else "no oracle"
        yield {
            "name": f"oracle: {oracle_title(oracle).lower()}",
            "annotator_kind": "LLM" if dataset.model_labelled else "HUMAN",
            "result": {
                "label": why_none if value is None else oracle_name(dataset, oracle),
                "score": value,
            },
        }
