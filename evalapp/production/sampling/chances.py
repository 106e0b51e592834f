"""Draws whether one trace is sampled.

Its chance depends only on the traces before it, so it is known exactly and can weight the trace.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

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
    chance: float
    is_sampled: bool
    is_sent: bool


@dataclass
class Sampler:
    rate: float
    per_type: int
    per_version: int
    label_share: float
    arrived: Counter[str]  # the traces so far, by `Arrival.keys`

    def draw(self, arrival: Arrival) -> Draw:
        of_type, of_version = (self.arrived[key] for key in arrival.keys)
        self.arrived.update(arrival.keys)
        meets_a_minimum = of_type < self.per_type or of_version < self.per_version
        chance = 1 if meets_a_minimum else self.rate
        # The lot lies between 0 and 1. The id is hashed, because the application's own sampler may
        # already have chosen traces by the id's bits.
        lot = int(digest(arrival.trace_id)[:13], 16) / 16**13
        # A trace taken only to meet a minimum is scored, but not queued for labelling. All labelled
        # rows then have the same chance, and need no weights.
        return Draw(chance, is_sampled=lot < chance, is_sent=lot < self.rate * self.label_share)
