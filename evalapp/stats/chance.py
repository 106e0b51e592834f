"""Two exact tests of whether a slice's low mean, or its small part in a sample, is luck."""

from math import exp, lgamma

import numpy as np

from evalapp.stats.figure import Floats, Ints, Mask

_STEPS = 20  # values are rounded to twentieths


def chance_of_shortfall(questions: Ints, values: Floats, inside: Mask) -> float:
    """The chance that as many questions, drawn at random, do as badly as those inside.

    It convolves the distribution of one draw with itself, through the Fourier transform.
    Scores pile up at 1, so a normal approximation would raise false alarms on small slices.
    """
    present = ~np.isnan(values)
    # A unit is a question's rows on one side of the slice. The units inside get odd numbers.
    units, codes = np.unique((questions * 2 + inside)[present], return_inverse=True)
    unit_means = np.bincount(codes, values[present].clip(0, 1)) / np.bincount(codes)
    levels = np.rint(unit_means * _STEPS).astype(int)
    levels_inside = levels[units % 2 == 1]
    draws = len(levels_inside)
    size = 1 << (_STEPS * draws).bit_length()  # a power of two above the largest possible sum
    one_draw = np.fft.rfft(np.bincount(levels) / len(levels), size)
    chance_of_sum = np.fft.irfft(one_draw**draws, size)
    return float(chance_of_sum[: levels_inside.sum() + 1].sum().clip(0, 1))


def chance_of_so_few(rows: int, drawn: int, inside: int, drawn_inside: int) -> float:
    """The hypergeometric chance that a random draw holds at most `drawn_inside` rows inside."""
    outside = rows - inside
    all_draws = _log_binomial(rows, drawn)
    return sum(
        exp(_log_binomial(inside, taken) + _log_binomial(outside, drawn - taken) - all_draws)
        for taken in range(max(0, drawn - outside), drawn_inside + 1)
    )


def _log_binomial(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
