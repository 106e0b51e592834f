"""Cohen's kappa of yes-or-no verdicts: how much more often two sides agree than by chance."""

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.figure import Figure, Floats, Ints, Mask

# A kappa is made from four counts: the claims, the yeses of each side, and the yeses of both.
_COUNTS = 4


def kappa(questions: Ints, labelled: Mask, judged: Mask) -> Figure:
    """From each claim's question, and whether the oracle and the judge find it supported."""
    return joint_kappa(questions, np.zeros(len(questions), int), labelled, judged)


def joint_kappa(questions: Ints, raters: Ints, labelled: Mask, judged: Mask) -> Figure:
    """One kappa for several raters: 1 minus their disagreements over those expected by chance.

    That is the mean of their own kappas, each weighted by its disagreements by chance.
    `raters` says who gave each verdict of `judged`.
    """
    distinct, codes = np.unique(questions, return_inverse=True)
    counts = np.stack([np.ones(len(judged)), labelled, judged, labelled & judged], axis=1)
    totals = np.zeros((len(distinct), int(raters.max()) + 1, _COUNTS))
    np.add.at(totals, (codes, raters), counts)
    resampled = bootstrap.of_totals(totals.reshape(len(distinct), -1), _kappa)
    why = "both give one and the same verdict throughout"
    return bootstrap.figure(resampled, questions, why)


def _kappa(sums: Floats) -> Floats:
    claims, labelled, judged, both = np.moveaxis(sums.reshape(len(sums), -1, _COUNTS), 2, 0)
    disagreements = labelled + judged - 2 * both
    unlike_pairs = labelled * (claims - judged) + judged * (claims - labelled)
    by_chance = unlike_pairs / np.maximum(claims, 1)
    return np.asarray(1 - disagreements.sum(axis=1) / by_chance.sum(axis=1))
