"""Cohen's kappa of yes-or-no verdicts: how much more often two sides agree than by chance."""

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.figure import Figure, Floats, Ints, Mask
from evalapp.stats.resampling.groups import renumbered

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
    codes = renumbered(questions)
    shape = int(codes.max()) + 1, int(raters.max()) + 1
    places = codes * shape[1] + raters
    columns = (np.ones(len(judged)), labelled, judged, labelled & judged)
    counts = [np.bincount(places, column, shape[0] * shape[1]) for column in columns]
    totals = np.stack(counts, axis=1).reshape(shape[0], -1)
    (line,) = bootstrap.of_totals(totals.astype(float, copy=False), np.bincount(codes), _kappa)
    why = "both give one and the same verdict throughout"
    return bootstrap.figure(line, questions, why)


def _kappa(sums: Floats) -> Floats:
    claims, labelled, judged, both = np.moveaxis(sums.reshape(len(sums), -1, _COUNTS), 2, 0)
    disagreements = labelled + judged - 2 * both
    unlike_pairs = labelled * (claims - judged) + judged * (claims - labelled)
    by_chance = unlike_pairs / np.maximum(claims, 1)
    return np.asarray(1 - disagreements.sum(axis=1) / by_chance.sum(axis=1))[:, None]
