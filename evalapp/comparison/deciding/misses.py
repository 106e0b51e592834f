"""Picks examples of the bad answers that the chosen pin lets pass."""

from dataclasses import dataclass

import numpy as np
from django.utils.text import Truncator

from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.labels import RowLabels
from evalapp.comparison.loading.overview import Overview
from labeling.datasets.models import Row
from labeling.oracle.specs import itemised_steps
from labeling.oracle.steps import STEPS, Verdict
from labeling.text.markdown.parsing import plain_text

MISSED = "decision.bad_answers_missed_in_both_halves"  # the name of their set of rows
_EXAMPLES = 2
_CHARACTERS = 130


@dataclass(frozen=True)
class Miss:
    row_id: int
    text: str  # a claim that people rejected, or else the start of the answer
    step: str = ""  # with `verdict`, what people said of that claim
    verdict: str = ""


def pick_misses(overview: Overview, grid: Grid, oracle: str) -> list[Miss]:
    """Rows that choose come first, so that a lead who learns from them spoils no measurement."""
    places = grid.places(grid.row_sets[MISSED])
    worst_first = np.lexsort((grid.oracle[places], ~grid.chooses[places]))
    row_ids = grid.rows[places[worst_first[:_EXAMPLES]]].tolist()
    return [_miss(row_id, overview.labels[row_id], oracle) for row_id in row_ids]


def _miss(row_id: int, labels: RowLabels, oracle: str) -> Miss:
    for step in itemised_steps(oracle):
        for claim, verdict in labels.judged(step):
            if verdict and verdict not in (STEPS[step].good_verdict, Verdict.NOT_A_CLAIM):
                return Miss(row_id, Truncator(claim).chars(_CHARACTERS), step, verdict)
    answer = Row.objects.values_list("answer", flat=True).get(pk=row_id)
    return Miss(row_id, Truncator(plain_text(answer)).chars(_CHARACTERS))
