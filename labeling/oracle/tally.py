"""Adds up several people's labels on one claim, chunk or row to one verdict."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from labeling.oracle.steps import Verdict

# Most labels reject the claim, but they split between unsupported and contradicted.
NOT_SUPPORTED = "not_supported"
REJECTIONS: tuple[str, ...] = (Verdict.UNSUPPORTED, Verdict.CONTRADICTED)


def majority(verdicts: Iterable[str]) -> str | None:
    """The verdict of more than half of the labels that are not `unsure`."""
    counts = Counter(verdict for verdict in verdicts if verdict != Verdict.UNSURE)
    total = counts.total()
    return next((verdict for verdict, count in counts.items() if 2 * count > total), None)


@dataclass(frozen=True)
class Tally:
    verdicts: tuple[str, ...]  # one for each annotator
    required: int = 1
    decision: str | None = None

    @cached_property
    def missing(self) -> int:
        return 0 if self.decision else max(0, self.required - len(self.verdicts))

    @cached_property
    def verdict(self) -> str | None:
        if self.decision:
            return self.decision
        return None if self.missing else majority(self.verdicts)

    @cached_property
    def disputed(self) -> bool:
        return not self.missing and self.verdict is None

    @cached_property
    def settled(self) -> str | None:
        """The verdict, or NOT_SUPPORTED where only the kind of rejection is disputed."""
        if not self.disputed:
            return self.verdict
        return majority(
            NOT_SUPPORTED if verdict in REJECTIONS else verdict for verdict in self.verdicts
        )


@lru_cache(maxsize=4096)
def tally_of(verdicts: tuple[str, ...], required: int, decision: str | None) -> Tally:
    """A dataset has few different tallies, so sharing them adds each one up only once."""
    return Tally(verdicts, required, decision)
