"""A pin's accuracy straight from the rows' states, for pages that wait for no analysis."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evalapp.comparison.analysis.sections.accuracy import Accuracy, accuracy
from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.oracles import Reading
from evalapp.comparison.models import BadAnswer
from evalapp.stats.figure import Ints
from evalapp.stats.thresholds import LabelledScores
from labeling.oracle.formulas import Settled


class LabelledRow(NamedTuple):
    pk: int
    oracles: dict[str, float]
    verdicts: Settled


def plain_accuracy(
    rows: Sequence[LabelledRow],
    questions: Ints,
    values: Mapping[int, float | None],
    reading: Reading,
    rule: BadAnswer,
) -> Accuracy:
    """`values` are the pin's usable scores by row, without the rows that its prompts quote."""
    oracle = reading.oracle
    bad = [is_bad(rule, oracle, row.oracles.get(oracle), row.verdicts) for row in rows]
    labelled = LabelledScores(
        questions=questions,
        scores=np.array([values.get(row.pk) for row in rows], float),
        bad=np.array(bad, float),
        direction=reading.direction,
    )
    oracles = np.array([row.oracles.get(oracle) for row in rows], float)
    return accuracy(labelled, oracles, reading.is_reversed)
