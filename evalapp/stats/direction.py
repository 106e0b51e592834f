"""Whether a higher or a lower score is the better one."""

from enum import StrEnum

from evalapp.stats.figure import Floats


class Direction(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"

    @property
    def operator(self) -> str:
        """As a requirement of the gate writes it."""
        return ">=" if self == Direction.HIGHER else "<="

    @property
    def sign(self) -> int:
        """A change in the score, times this, is above 0 where the answer got better."""
        return 1 if self == Direction.HIGHER else -1

    @property
    def worst(self) -> float:
        return 0.0 if self == Direction.HIGHER else 1.0

    @property
    def passing_side(self) -> str:
        """To follow a threshold: "0.8 or more"."""
        return "or more" if self == Direction.HIGHER else "or less"

    def merits(self, scores: Floats) -> Floats:
        """The scores on a scale where 1 is the best."""
        return scores if self == Direction.HIGHER else 1 - scores
