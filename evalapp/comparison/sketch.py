"""The first figures of a large dataset, quick enough to show while its analysis is made."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from evalapp.comparison.oracles import oracle_finder
from evalapp.comparison.overview import rows_of_slice, states_and_scores
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from evalapp.judging.reusing import CURRENT
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset


class Sketched(NamedTuple):
    pin: Pin
    scored: int
    failed: int
    mean: float | None
    compared: int
    bias: float | None
    mae: float | None


def sketch(dataset: Dataset, scope: Scope) -> list[Sketched]:
    states, scores = states_and_scores(dataset, scope.rag_version)
    listed = states.exclude(stage=Stage.EXCLUDED).values_list("pk", "oracles", "sampled")
    oracles = {pk: own if sampled and not scope.blind else {} for pk, own, sampled in listed}
    if scope.slice:
        oracles = {pk: oracles[pk] for pk in rows_of_slice(oracles, scope.slice)}
    latest: dict[int, dict[int, float | None]] = defaultdict(dict)
    ordinary = scores.filter(CURRENT, gold="").values_list("pin", "row", "value", "outcome")
    for pin_id, pk, value, outcome in ordinary:
        if pk in oracles:
            latest[pin_id][pk] = value if outcome == Outcome.SCORED else None
    found, oracle_of = [], oracle_finder(dataset, scope.ratings)
    for pin in Pin.objects.filter(pk__in=latest).order_by("pk"):
        key = oracle_of(pin)
        usable = {pk: value for pk, value in latest[pin.pk].items() if value is not None}
        errors = [value - oracles[pk][key] for pk, value in usable.items() if key in oracles[pk]]
        mean, bias, mae = (
            fmean(one) if one else None for one in (usable.values(), errors, [*map(abs, errors)])
        )
        failed = len(latest[pin.pk]) - len(usable)
        found.append(Sketched(pin, len(usable), failed, mean, len(errors), bias, mae))
    return found
