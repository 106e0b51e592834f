"""Whether a pin still agrees with the labels: on a window's rows, and on all earlier ones."""

from typing import NamedTuple

import numpy as np

from evalapp.comparison.grid import codes_of
from evalapp.comparison.inference.figures import Figure, rate_difference
from evalapp.comparison.oracles import oracle_finder, oracle_name
from evalapp.comparison.sections.accuracy import Accuracy, accuracy
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.reusing import CURRENT
from evalapp.production.trend.window import Window
from labeling.annotation.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.annotation.queue import in_sample


class Agreement(NamedTuple):
    oracle: str  # as it is called
    recent: Accuracy
    earlier: Accuracy
    drift: Figure  # of the bias


def agreements(window: Window, pins: list[Pin], row_ids: set[int]) -> list[Agreement]:
    """Rows are sent on with equal chances, so these figures take no weights."""
    dataset, oracle_of = window.dataset, oracle_finder(window.dataset)
    states = RowState.objects.of(dataset).filter(in_sample(dataset), exclusion="")
    listed = states.exclude(oracles={}).values_list("pk", "row__question_digest", "oracles")
    labelled = {pk: (question, oracles) for pk, question, oracles in listed}
    values: dict[tuple[int, int], float | None] = {}
    not_earlier = set(row_ids)
    for batch in in_batches(labelled):
        since = dataset.traces.filter(row__in=batch, started__gte=window.start)
        not_earlier.update(since.values_list("row", flat=True))
        scores = Score.objects.filter(CURRENT, row__in=batch, pin__in=pins, gold="")
        for pin_id, pk, outcome, value in scores.values_list("pin", "row", "outcome", "value"):
            values[pin_id, pk] = value if outcome == Outcome.SCORED else None

    def on(rows: list[int], pin: Pin, oracle: str) -> Accuracy:
        scores = np.array([values.get((pin.pk, pk)) for pk in rows], float)
        oracles = np.array([labelled[pk][1].get(oracle) for pk in rows], float)
        return accuracy(codes_of([labelled[pk][0] for pk in rows]), scores, oracles)

    found = []
    for pin in pins:
        oracle = oracle_of(pin)
        recent = on(sorted(labelled.keys() & row_ids), pin, oracle)
        earlier = on(sorted(labelled.keys() - not_earlier), pin, oracle)
        drift = rate_difference(recent.bias, earlier.bias)
        found.append(Agreement(oracle_name(dataset, oracle), recent, earlier, drift))
    return found
