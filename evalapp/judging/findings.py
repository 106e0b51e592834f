"""What a judge said about a row, and whether that can back a number."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from evalapp.judging.outcomes import Outcome

_VERDICTS = {"0", "1", "yes", "no", "borderline"}


@dataclass
class JudgeVerdict:
    verdict: str  # in the framework's own words
    reason: str | None = None
    claim: str | None = None  # as the judge repeated it, where the framework asks for that
    chunk: int | None = None


@dataclass
class Findings:
    """None where the metric has no such step, or never got that far."""

    claims: list[str] | None = None
    verdicts: list[JudgeVerdict] | None = None
    reference_claims: list[str] | None = None
    reference_verdicts: list[JudgeVerdict] | None = None
    chunk_verdicts: list[JudgeVerdict] | None = None
    statements: list[JudgeVerdict] | None = None  # found and judged in one call
    truths: list[str] | None = None
    questions: list[str] | None = None  # written from the answer
    steps: list[str] | None = None  # of GEval
    parts: dict[str, float | None] | None = None  # of a score that is a mean; None for NaN
    reason: str | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {k: v for k, v in pairs if v is not None})

    def fault(self, chunks: int) -> Outcome | None:
        """Both frameworks return a number in most of these cases."""
        no_question = self.questions is not None and not any(self.questions)
        if no_question or [] in (self.claims, self.reference_claims, self.statements, self.steps):
            return Outcome.NO_CLAIMS
        by_chunk = {one.chunk for one in self.statements or () if one.chunk is not None}
        if not (
            _pair_up(self.claims, self.verdicts)
            and _pair_up(self.reference_claims, self.reference_verdicts)
            and (self.chunk_verdicts is None or len(self.chunk_verdicts) == chunks)
            and len(by_chunk) in (0, chunks)
        ):
            return Outcome.VERDICT_MISMATCH
        lists = (self.verdicts, self.reference_verdicts, self.chunk_verdicts, self.statements)
        # Ragas takes any integer, and counts -1 as supported.
        if any(one.verdict not in _VERDICTS for verdicts in lists for one in verdicts or ()):
            return Outcome.INVALID_JSON
        return None


def _pair_up(claims: list[str] | None, verdicts: list[JudgeVerdict] | None) -> bool:
    if claims is None or verdicts is None:
        return True
    # A judge may reword a claim as it repeats it, but it may not judge one twice.
    judged = Counter(one.claim for one in verdicts)
    twice = any(judged[claim] > count for claim, count in Counter(claims).items())
    return len(claims) == len(verdicts) and not twice
