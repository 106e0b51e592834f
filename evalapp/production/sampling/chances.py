"""Draws whether one trace is sampled.

Its chance depends only on the traces before it, so it is known exactly and can weight the trace.
"""

from collections import Counter
from datetime import date
from typing import NamedTuple

from evalapp.production.models import SamplingRule
from labeling.text.storable import digest


class Arrival(NamedTuple):
    trace_id: str
    day: date
    question_type: str
    rag_version: str

    @property
    def keys(self) -> tuple[str, str]:
        """The keys of its two counts: that of its day's question type, and that of its version."""
        return digest(self.day.isoformat(), self.question_type), digest(self.rag_version)


class Draw(NamedTuple):
    """The fields of `Trace` that a rule sets."""

    chance: float
    is_sampled: bool
    is_sent: bool


def draw_trace(rule: SamplingRule, arrival: Arrival, arrived: Counter[str]) -> Draw:
    """`arrived` counts the earlier traces by `Arrival.keys`, and this one is added to it."""
    of_type, of_version = (arrived[key] for key in arrival.keys)
    arrived.update(arrival.keys)
    is_below_a_minimum = of_type < rule.per_type or of_version < rule.per_version
    chance = 1 if is_below_a_minimum else rule.rate
    # The lot lies between 0 and 1. The id is hashed, because the application's own sampler may
    # already have chosen traces by the id's bits.
    lot = int(digest(arrival.trace_id)[:13], 16) / 16**13
    # A trace taken only to meet a minimum is scored, but not queued for labelling. All labelled
    # rows then have the same chance, and need no weights.
    return Draw(chance, is_sampled=lot < chance, is_sent=lot < rule.rate * rule.label_share)
