"""The draw of one trace. Its chance follows from what came before it, and so is known exactly."""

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
        """Under which it counts towards the minimum of its type, and of its version."""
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
    arrived: Counter[str]

    def draw(self, arrival: Arrival) -> Draw:
        of_type, of_version = (self.arrived[key] for key in arrival.keys)
        self.arrived.update(arrival.keys)
        chance = 1 if of_type < self.per_type or of_version < self.per_version else self.rate
        # Hashed, since the application's own sampler has already read the id's bits.
        lot = int(digest(arrival.trace_id)[:13], 16) / 16**13
        # The minimums send nothing on, so the labelled rows need no weights.
        return Draw(chance, lot < chance, lot < self.rate * self.label_share)
