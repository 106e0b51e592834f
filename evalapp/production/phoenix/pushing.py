"""Scores and oracles as annotations on the spans that answered. No text of a row is sent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evalapp.comparison.loading.oracles import oracle_name
from evalapp.files.rows.own_tables import oracle_columns, pin_column
from evalapp.judging.models import Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import latest_ids
from evalapp.production.phoenix.client import Json, Phoenix
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import oracle_title

TRACES_AT_ONCE = 100


@dataclass
class Pushed:
    annotations: int = 0
    traces: int = 0
    not_in_phoenix: int = 0  # traces


def push(phoenix: Phoenix, dataset: Dataset) -> Pushed:
    """Phoenix keeps one annotation for each span, name and identifier, so a second push updates."""
    pushed, states = Pushed(), RowState.objects.of(dataset)
    found = states.exclude(oracles={}).values_list("oracles", flat=True)
    oracles = list(oracle_columns(dataset, found.distinct()))
    traces = dataset.traces.filter(row__imported_by__published=True).order_by("pk")
    for batch in in_batches(traces.values_list("pk", flat=True), TRACES_AT_ONCE):
        spans = list(traces.filter(pk__in=batch).values_list("span_id", "row"))
        of_row = _annotations(dataset, states.filter(pk__in=[row for _, row in spans]), oracles)
        annotations = [
            {"span_id": span_id, "identifier": f"evalapp:{dataset.name}", **one}
            for span_id, row in spans
            for one in of_row[row]
        ]
        unknown = phoenix.annotate(annotations)
        stored = [one["span_id"] for one in annotations if one["span_id"] not in unknown]
        pushed.annotations += len(stored)
        pushed.traces += len(set(stored))
        pushed.not_in_phoenix += len(unknown)
    return pushed


def _annotations(
    dataset: Dataset, states: Iterable[RowState], oracles: list[str]
) -> dict[int, list[Json]]:
    by_row = {state.pk: state for state in states}
    found = defaultdict(list, {pk: list(_oracles(dataset, by_row[pk], oracles)) for pk in by_row})
    scores = Score.objects.filter(row__in=by_row, gold="")
    counting = set(latest_ids(scores))
    # Where a corrected reference has outdated all scores, the last is sent to withdraw it.
    to_send: dict[tuple[int, int], Score] = {}
    for score in scores.prefetch_related("pin"):
        earlier = to_send.get((score.row_id, score.pin_id))
        if earlier is None or earlier.pk not in counting:
            to_send[score.row_id, score.pin_id] = score
    for score in to_send.values():
        label = score.outcome if score.pk in counting else "outdated"
        if by_row[score.row_id].exclusion:
            label = "excluded"
        found[score.row_id].append(_score(score, label))
    return found


def _score(score: Score, label: str) -> Json:
    """Named for its pin, because Phoenix averages all the annotations of one name."""
    pin = score.pin
    return {
        "name": pin_column(pin),
        "annotator_kind": "CODE" if pin.is_external else "LLM",
        "result": {"label": label, "score": score.value if label == Outcome.SCORED else None},
        "metadata": {"pin": pin.short, "judge": pin.judge_label, "returned": score.returned},
    }


def _oracles(dataset: Dataset, state: RowState, oracles: list[str]) -> Iterator[Json]:
    """A labelled row without an oracle says so, or one that was pushed earlier would stand."""
    for oracle in oracles if state.oracles or state.fixed_parts else ():
        value = None if state.exclusion else state.oracles.get(oracle)
        lacking = "excluded" if state.exclusion else "no oracle"
        yield {
            "name": f"oracle: {oracle_title(oracle).lower()}",
            "annotator_kind": "LLM" if dataset.model_labelled else "HUMAN",
            "result": {
                "label": lacking if value is None else oracle_name(dataset, oracle),
                "score": value,
            },
        }
