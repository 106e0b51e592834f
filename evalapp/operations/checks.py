"""The result of one of the checks of `evalapp doctor`. Its fields are the keys of the JSON."""

from dataclasses import dataclass
from enum import StrEnum


class State(StrEnum):
    OK = "ok"
    WARNING = "warning"  # Work can go on.
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    found: str
    cure: str | None = None
