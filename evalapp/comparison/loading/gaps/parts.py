"""Splits the gap between a score and the oracle into its definition, verdict and extraction."""

from dataclasses import dataclass
from functools import lru_cache

from evalapp.stats.tolerance import difference


@dataclass(frozen=True)
class Gap:
    # A part that cannot be known is None.
    definition: float | None = None
    verdict: float | None = None
    extraction: float | None = None


NO_GAP = Gap()


@lru_cache(4096)  # Scores are mostly shares of a few claims, so the same values recur.
def split(oracle: float, defined: float | None, gold: float | None, value: float) -> Gap:
    """`defined` is the pin's formula applied to the labels, and `gold` the gold run's score."""

    def change(before: float | None, after: float | None) -> float | None:
        return None if after is None or before is None else difference(after, before)

    return Gap(
        definition=change(oracle, defined),
        verdict=change(defined, gold),
        extraction=change(gold, value),
    )
