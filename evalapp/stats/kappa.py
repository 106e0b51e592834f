"""Cohen's kappa, on good against the rest: of a judge, and of a person against the others."""

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.figure import Figure, Floats, Ints, Mask

_SUMS = 4  # that a kappa is made from


def kappa(questions: Ints, labelled: Mask, judged: Mask) -> Figure:
    """From each claim's question, and whether the oracle and the judge find it supported."""
    return joint_kappa(questions, np.zeros(len(questions), int), labelled, judged)


def joint_kappa(questions: Ints, raters: Ints, others: Mask, own: Mask) -> Figure:
    """One kappa for several raters: all their disagreements, over all that chance would give each.

    That is the mean of their own kappas, each weighted by its disagreements by chance.
    """
    different, codes = np.unique(questions, return_inverse=True)
    totals = np.zeros((len(different), int(raters.max()) + 1, _SUMS))
    np.add.at(totals, (codes, raters), np.stack([np.ones(len(own)), others, own, others & own], 1))
    resampled = bootstrap.of_totals(totals.reshape(len(different), -1), _kappa)
    why = "both give one and the same verdict throughout"
    return bootstrap.figure(resampled, questions, why)


def _kappa(sums: Floats) -> Floats:
    claims, ours, theirs, both = np.moveaxis(sums.reshape(len(sums), -1, _SUMS), 2, 0)
    by_chance = (ours * (claims - theirs) + theirs * (claims - ours)) / np.maximum(claims, 1)
    return np.asarray(1 - (ours + theirs - 2 * both).sum(axis=1) / by_chance.sum(axis=1))
