"""A lead's two aims for a gate: the threshold that serves them best, and whether it meets them."""

import math
from dataclasses import dataclass

from evalapp.stats.figure import Z_95, Figure, Floats, Mask
from evalapp.stats.thresholds import LabelledScores
from evalapp.stats.tolerance import DECIMALS


@dataclass(frozen=True)
class Aims:
    catch: float = 0.7  # the smallest share of the bad answers to catch
    block: float = 0.3  # the largest share of the good answers to block

    @property
    def why_unusable(self) -> str:
        # No number of labels can show that a rate is exactly 0% or 100%.
        for share in (self.catch, self.block):
            if not 0.01 <= share <= 0.99 or round(share, 2) != share:
                return "Each aim is a whole percentage from 1% to 99%."
        if self.catch <= self.block:
            return (
                "Aim to catch a larger share of the bad answers than you block of the good ones. "
                "Otherwise blocking answers at random would meet the aims."
            )
        return ""

    def are_met(self, caught: float | None, blocked: float | None) -> bool:
        if caught is None or blocked is None:
            return False
        return round(caught - self.catch, DECIMALS) >= 0 >= round(blocked - self.block, DECIMALS)

    def hold_intervals(self, caught: Figure, blocked: Figure) -> bool:
        if caught.interval is None or blocked.interval is None:
            return False
        return self.are_met(caught.interval[0], blocked.interval[1])

    def room(self, is_blocked: Mask, bad: Floats) -> tuple[float, float]:
        """How many standard errors each rate lies within its aim, the smaller number first.

        A rate that misses its aim has a negative number. `bad` must hold both kinds of answer.
        """
        return self.room_of_rates(
            float(is_blocked[bad == 1].mean()),
            float(is_blocked[bad == 0].mean()),
            bad_answers=int((bad == 1).sum()),
            good_answers=int((bad == 0).sum()),
        )

    def room_of_rates(
        self, caught: float, blocked: float, bad_answers: int, good_answers: int
    ) -> tuple[float, float]:
        to_catch = _standard_errors_above(caught, bad_answers, self.catch)
        to_block = -_standard_errors_above(blocked, good_answers, self.block)
        return min(to_catch, to_block), max(to_catch, to_block)


def choose_threshold(labelled: LabelledScores, aims: Aims) -> float | None:
    """The threshold with the most room on its tighter aim. None without both kinds of answer.

    Room is counted in standard errors, because the rate with fewer answers behind it moves more
    on other questions. So this threshold is the likeliest to meet both aims there.
    """
    bad = labelled.bad[labelled.counted]
    if bad.all() or not bad.any():
        return None
    thresholds = labelled.thresholds()
    caught, blocked = (labelled.shares_blocked(thresholds, kind) for kind in (1, 0))
    bad_answers = int(bad.sum())
    rooms = [
        aims.room_of_rates(*rates, bad_answers, len(bad) - bad_answers)
        for rates in zip(caught, blocked, strict=True)
    ]
    return thresholds[rooms.index(max(rooms))]


def answers_to_show(rate: Figure, aim: float) -> int:
    """The number of answers at which Wilson's interval of this rate would just leave out the aim.

    It assumes that the rate stays as it is, and that the answers are independent.
    """
    # No number of answers would do for a rate that is exactly at its aim.
    distance = max(abs((rate.value or 0) - aim), 0.01)
    return math.ceil(round(Z_95**2 * aim * (1 - aim) / distance**2, DECIMALS))


def _standard_errors_above(rate: float, answers: int, aim: float) -> float:
    standard_error = math.sqrt(aim * (1 - aim) / answers)
    return round((rate - aim) / standard_error, DECIMALS)
