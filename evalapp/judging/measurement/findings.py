"""The claims and verdicts that a judge gave for a row, and the check that they back a score."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from evalapp.judging.outcomes import Outcome

_VERDICTS = {"0", "1", "yes", "no", "borderline"}


@dataclass
class JudgeVerdict:
    verdict: str  # in the framework's own words
    reason: str | None = None
    claim: str | None = None  # as the judge repeated it, where the framework asks for that
    chunk: int | None = None
    # Only the local judge gives these two.
    probability: float | None = None
    signals: dict[str, float] | None = None


class Basis(NamedTuple):
    """What a verdict of the local judge rests on."""

    probability: float  # that the claim is supported
    signals: dict[str, float]


class Fault(NamedTuple):
    outcome: Outcome
    error: str


@dataclass
class Findings:
    """None where the metric has no such step, or never got that far."""

    claims: list[str] | None = None
    verdicts: list[JudgeVerdict] | None = None
    reference_claims: list[str] | None = None
    reference_verdicts: list[JudgeVerdict] | None = None
    chunk_verdicts: list[JudgeVerdict] | None = None
    statements: list[JudgeVerdict] | None = None  # found and judged in one call
    call_verdicts: list[JudgeVerdict] | None = None  # on the arguments of each tool call
    row_verdicts: list[JudgeVerdict] | None = None  # on the answer as a whole
    goal: str | None = None  # the user's, as the judge understood it
    end_state: str | None = None  # of the conversation, as the judge summed it up
    truths: list[str] | None = None
    questions: list[str] | None = None  # written from the answer
    steps: list[str] | None = None  # of GEval
    parts: dict[str, float | None] | None = None  # of a score that is a mean; None for NaN
    reason: str | None = None

    def as_json(self) -> dict[str, Any]:
        fields = _without_none(self)
        for name, value in fields.items():
            if isinstance(value, list):
                fields[name] = [
                    _without_none(item) if isinstance(item, JudgeVerdict) else item
                    for item in value
                ]
        return fields

    def add_bases(self, bases: list[Basis | None]) -> None:
        """The bases are in the order in which the verdicts were given."""
        verdicts = self._all_verdicts()
        if len(verdicts) == len(bases):
            for verdict, basis in zip(verdicts, bases, strict=True):
                if basis:
                    verdict.probability, verdict.signals = basis

    def fault(self, chunks: int) -> Fault | None:
        """Why these findings back no score. The frameworks return a number in most such cases."""
        if missing := self._empty_step():
            return Fault(Outcome.NO_CLAIMS, f"The judge's reply has no {missing}.")
        mismatch = (
            _claims_mismatch(self.claims, self.verdicts)
            or _claims_mismatch(self.reference_claims, self.reference_verdicts)
            or self._chunks_mismatch(chunks)
        )
        if mismatch:
            return Fault(Outcome.VERDICT_MISMATCH, mismatch)
        for judged in self._all_verdicts():
            # Ragas takes any integer, and counts -1 as supported.
            if judged.verdict not in _VERDICTS:
                error = f"The judge gave the verdict {judged.verdict[:40]}, which is out of range."
                return Fault(Outcome.INVALID_JSON, error)
        return None

    def _all_verdicts(self) -> list[JudgeVerdict]:
        lists = (self.verdicts, self.reference_verdicts, self.chunk_verdicts, self.statements)
        return list(chain.from_iterable(filter(None, lists)))

    def _empty_step(self) -> str | None:
        if self.questions is not None and not any(self.questions):
            return "question"
        extracted = {
            "claims of the answer": self.claims,
            "claims of the reference": self.reference_claims,
            "statements": self.statements,
            "steps": self.steps,
        }
        return next((name for name, items in extracted.items() if items == []), None)

    def _chunks_mismatch(self, chunks: int) -> str | None:
        if self.chunk_verdicts is not None:
            judged = len(self.chunk_verdicts)
        else:
            numbers = {statement.chunk for statement in self.statements or ()} - {None}
            judged = len(numbers) or chunks
        return None if judged == chunks else f"Chunks: {chunks}. Chunks with a verdict: {judged}."


def _without_none(record: Findings | JudgeVerdict) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value is not None}


def _claims_mismatch(claims: list[str] | None, verdicts: list[JudgeVerdict] | None) -> str | None:
    if claims is None or verdicts is None:
        return None
    if len(claims) != len(verdicts):
        return f"Claims: {len(claims)}. Verdicts: {len(verdicts)}."
    # A judge may reword a claim as it repeats it, but it may not judge one twice.
    judged = Counter(verdict.claim for verdict in verdicts)
    if any(judged[claim] > count for claim, count in Counter(claims).items()):
        return "The judge gave one claim several verdicts, and another none."
    return None
