"""The first figures of a large dataset, quick enough to show while its analysis is made."""

from typing import NamedTuple

import numpy as np

from evalapp.comparison.analysis.plain_accuracy import LabelledRow, plain_accuracy
from evalapp.comparison.analysis.sections.accuracy import Versus
from evalapp.comparison.loading.bad_answers import rule_of
from evalapp.comparison.loading.oracles import Reader
from evalapp.comparison.loading.overview import rows_of_slice, states_and_scores
from evalapp.comparison.loading.quoting import without_quoted
from evalapp.comparison.loading.weights import load_weights
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin
from evalapp.judging.scores.latest import usable_values
from evalapp.stats.bootstrap import means, without_intervals
from evalapp.stats.figure import known
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset


class Sketched(NamedTuple):
    pin: Pin
    scored: int
    failed: int
    mean: float | None
    versus: Versus


def sketch(dataset: Dataset, scope: Scope) -> list[Sketched]:
    states, scores = states_and_scores(dataset, scope.rag_version)
    included = states.exclude(stage=Stage.EXCLUDED)
    row_ids = set(included.values_list("pk", flat=True))
    if scope.slice:
        row_ids = rows_of_slice(dataset, row_ids, scope.slice)
    labelled = []
    if not scope.blind:  # the blind oracle takes every row's history
        sample = included.filter(sampled=True).exclude(oracles={})
        listed = map(LabelledRow._make, sample.values_list("pk", "oracles", "verdicts"))
        labelled = [row for row in listed if row.pk in row_ids]
    rows = sorted(row_ids)
    weights, rule = load_weights(dataset, rows), rule_of(dataset)
    reader, latest = Reader(dataset, scope.ratings), usable_values(scores)
    sketched = []
    for pin in Pin.objects.filter(pk__in=latest).order_by("pk"):
        tried = {pk: value for pk, value in latest[pin.pk].items() if pk in row_ids}
        if not tried:
            continue
        values = without_quoted(pin, tried)
        column = np.array([values.get(pk) for pk in rows], float)
        of_pin = weights.of_pin(np.isin(rows, list(tried))) if weights else None
        (mean,) = means(without_intervals(len(rows)), column, weights=of_pin)
        questions = without_intervals(len(labelled))
        accuracy = plain_accuracy(labelled, questions, values, reader.read(pin), rule)
        scored = int(known(column).sum())
        sketched.append(Sketched(pin, scored, len(values) - scored, mean.value, accuracy.bare))
    return sketched
