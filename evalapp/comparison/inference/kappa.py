"""Cohen's kappa of a judge and the oracle, on supported against the rest."""

import numpy as np

from evalapp.comparison.inference import bootstrap
from evalapp.comparison.inference.figures import Figure, Floats, Ints, Mask


def kappa(questions: Ints, labelled: Mask, judged: Mask) -> Figure:
    """From each claim's question, and whether the oracle and the judge find it supported."""
    columns = np.array([np.ones(len(questions)), labelled, judged, labelled & judged], float)
    lines = bootstrap.of_sums(questions, list(columns), _kappa)
    return bootstrap.figure(lines, questions, "both give one and the same verdict throughout")


def _kappa(sums: Floats) -> Floats:
    claims, ours, theirs, both = sums.T
    differ_by_chance = ours * (claims - theirs) + theirs * (claims - ours)
    return np.asarray(1 - claims * (ours + theirs - 2 * both) / differ_by_chance)
