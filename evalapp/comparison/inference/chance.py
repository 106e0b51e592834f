"""Whether a slice's low mean could be luck."""

import numpy as np

from evalapp.comparison.inference.figures import Floats, Ints, Mask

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
