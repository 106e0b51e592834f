"""A pin's accuracy straight from the rows' oracles, for pages that cannot wait for an analysis."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.oracles import Reading
from evalapp.comparison.loading.source import RowOracles
from evalapp.comparison.models import BadAnswer
from evalapp.stats.accuracy import Accuracy, accuracy
from evalapp.stats.figure import Ints


def plain_accuracy(
    rows: Sequence[RowOracles],
    questions: Ints | None,
    values: Mapping[int, float | None],
    reading: Reading,
    rule: BadAnswer,
) -> Accuracy:
    """`values` are the pin's usable scores by row, without the rows that its prompts quote."""
    oracle = reading.oracle
    bad = [is_bad(rule, oracle, row.oracles.get(oracle), row.verdicts) for row in rows]
    return accuracy(
        scores=np.array([values.get(row.pk) for row in rows], float),
        oracles=np.array([row.oracles.get(oracle) for row in rows], float),
        bad=np.array(bad, float),
        questions=questions,
        direction=reading.direction,
        is_reversed=reading.is_reversed,
    )
