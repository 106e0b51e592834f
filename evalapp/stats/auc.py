"""AUC, the area under the ROC curve: the chance that a good answer outscores a bad one.

It is the Mann-Whitney statistic, in which ties count half, with a bootstrap interval.
A score that says nothing, such as a constant, has 0.5, however many of the answers are good.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.correlation import Groups
from evalapp.stats.figure import Figure, Floats, Ints, known, unseen_share
from evalapp.stats.tolerance import DECIMALS

CHANCE = 0.5


def auc(questions: Ints, merits: Floats, bad: Floats) -> Figure:
    """`merits` are scores of which the higher is better. `bad` is 1 for a bad answer, else 0."""
    rows = known(merits, bad)
    if why := _why_undefined(bad[rows]):
        return Figure(None, int(rows.sum()), why=why)
    (resampled,) = _resample_aucs(questions[rows], [merits[rows]], bad[rows])
    return _auc_figure(resampled, questions[rows], bad[rows])


def ranked_by_auc(
    questions: Ints, merits: Sequence[Floats], bad: Floats
) -> list[tuple[int, Figure, Figure]]:
    """For each score, best first: its place in `merits`, its AUC, and the best AUC minus its own.

    All are measured on the rows that all have, and on the same resamples, so the differences are
    paired. The list is empty unless those rows hold both a good answer and a bad one.
    """
    rows = known(*merits, bad)
    questions, bad = questions[rows], bad[rows]
    if _why_undefined(bad):
        return []
    resampled = _resample_aucs(questions, [scores[rows] for scores in merits], bad)
    order = sorted(range(len(merits)), key=lambda place: -round(resampled[place][0], DECIMALS))
    ranked = []
    for place in order:
        behind = _figure(resampled[order[0]] - resampled[place], questions, bad)
        ranked.append((place, _auc_figure(resampled[place], questions, bad), behind))
    return ranked


def _why_undefined(bad: Floats) -> str:
    if not len(bad):
        return "no scored row has labels that say whether it is bad"
    if bad.all():
        return "no good answer has a usable score"
    return "" if bad.any() else "no bad answer has a usable score"


def _resample_aucs(questions: Ints, merits: Sequence[Floats], bad: Floats) -> Floats:
    """A line for each score: its AUC on the rows as they are, and then on each resample."""
    groupings = [Groups(scores.round(DECIMALS)) for scores in merits]

    def statistic(weights: Floats) -> Floats:
        bad_weights = weights * bad
        good_weights = weights - bad_weights
        pairs = bad_weights.sum(axis=1) * good_weights.sum(axis=1)
        aucs = []
        for by_score in groupings:
            bad_at, good_at = by_score.sums(bad_weights), by_score.sums(good_weights)
            # A good answer beats the bad ones with a lower score, and half of those with its own.
            outscored = bad_at.cumsum(axis=1) - bad_at / 2
            aucs.append((good_at * outscored).sum(axis=1) / pairs)
        return np.stack(aucs, axis=1)

    return bootstrap.of_weights(questions, statistic).T


def _size_of_rarer_kind(questions: Ints, bad: Floats) -> int:
    """The number of questions with a bad answer or with a good one, whichever is smaller."""
    return min(len(np.unique(questions[bad == kind])) for kind in (0, 1))


def _figure(resampled: Floats, questions: Ints, bad: Floats) -> Figure:
    if _size_of_rarer_kind(questions, bad) < bootstrap.FEWEST:
        why = f"an interval takes {bootstrap.FEWEST} bad and {bootstrap.FEWEST} good answers"
        return Figure(float(resampled[0]), len(questions), why=why)
    return bootstrap.figure(resampled, questions, units=_size_of_rarer_kind(questions, bad))


def _auc_figure(resampled: Floats, questions: Ints, bad: Floats) -> Figure:
    """Widens the interval for rows unlike the sample's, on which the score may only be guessing.

    Every resample of a perfect sample is perfect, so the bootstrap alone would give it no width.
    """
    figure = _figure(resampled, questions, bad)
    if figure.value is None or figure.interval is None:
        return figure
    unseen = unseen_share(_size_of_rarer_kind(questions, bad))
    diluted = figure.value + (CHANCE - figure.value) * unseen
    low, high = figure.interval
    return replace(figure, interval=(min(low, diluted), max(high, diluted)))
