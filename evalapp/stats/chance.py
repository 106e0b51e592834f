"""Whether a slice's low mean, or its small part in a sample, could be luck."""

from math import exp, lgamma

import numpy as np

from evalapp.stats.figure import Floats, Ints, Mask

_STEPS = 20  # values are rounded to twentieths


def chance_of_shortfall(questions: Ints, values: Floats, inside: Mask) -> float:
    """How often as many questions, drawn at random, would do as badly as those inside.

    Exact, by convolution. Scores pile up at 1, so for a small slice a normal curve cries wolf.
    """
    present = ~np.isnan(values)
    units, codes = np.unique((questions * 2 + inside)[present], return_inverse=True)
    of_unit = np.bincount(codes, values[present].clip(0, 1)) / np.bincount(codes)
    levels = np.rint(of_unit * _STEPS).astype(int)
    own = levels[units % 2 == 1]
    size = 1 << (_STEPS * len(own)).bit_length()
    one_draw = np.fft.rfft(np.bincount(levels) / len(levels), size)
    return float(np.fft.irfft(one_draw ** len(own), size)[: own.sum() + 1].sum().clip(0, 1))


def chance_of_so_few(rows: int, drawn: int, inside: int, drawn_inside: int) -> float:
    """How often a random draw from the rows would take no more of those inside. Hypergeometric."""
    outside, all_draws = rows - inside, _log_ways(rows, drawn)
    return sum(
        exp(_log_ways(inside, taken) + _log_ways(outside, drawn - taken) - all_draws)
        for taken in range(max(0, drawn - outside), drawn_inside + 1)
    )


def _log_ways(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
