"""Picks examples of the bad answers that the chosen pin lets pass."""

from dataclasses import dataclass

import numpy as np
from django.utils.text import Truncator

from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.labels import RowLabels, value_of_verdict
from evalapp.comparison.loading.source import LabelSource
from labeling.annotation.labels.ledger import load_one
from labeling.datasets.models import Row
from labeling.oracle.specs import OracleSpec
from labeling.oracle.steps import StepSpec, Verdict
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


def pick_misses(source: LabelSource, grid: Grid, oracle: str) -> list[Miss]:
    """Rows that choose come first, so that a lead who learns from them spoils no measurement."""
    places = np.searchsorted(grid.rows, grid.row_sets[MISSED])
    worst_first = np.lexsort((grid.oracle[places], ~grid.chooses[places]))
    row_ids = grid.rows[places[worst_first[:_EXAMPLES]]].tolist()
    return [_miss(source, row_id, oracle) for row_id in row_ids]


def _miss(source: LabelSource, row_id: int, oracle: str) -> Miss:
    catalogue, labels = source.dataset.catalogue, _labels_of(source, row_id)
    for step in catalogue.itemised_steps(oracle):
        if step not in labels.settled:  # A source seldom loads the verdicts of own questions.
            labels = RowLabels.of(load_one(source.dataset, row_id))
        step_spec = catalogue.steps[step]
        for claim, verdict in labels.judged_claims(step_spec.part, step):
            if verdict and _is_rejection(catalogue.oracles[oracle], step_spec, step, verdict):
                words = f"{verdict} of 5" if step_spec.is_scale else verdict
                return Miss(row_id, Truncator(claim).chars(_CHARACTERS), step, words)
    answer = Row.objects.values_list("answer", flat=True).get(pk=row_id)
    return Miss(row_id, Truncator(plain_text(answer)).chars(_CHARACTERS))


def _labels_of(source: LabelSource, row_id: int) -> RowLabels:
    facts = {row.pk: row for row in source.facts(rag_version=None, row_id=row_id)}
    return source.with_labels(facts).labels[row_id]


def _is_rejection(spec: OracleSpec, step_spec: StepSpec, step: str, verdict: str) -> bool:
    if step_spec.is_scale:
        return (value_of_verdict(spec, step, verdict) or 0) < spec.good_from
    return verdict not in (step_spec.good_verdict, Verdict.NOT_A_CLAIM)
