"""One row: the people's claims, each pin's claims beside them, and why each pin differs."""

from dataclasses import dataclass, field
from typing import Any

from evalapp.comparison.alignment import align
from evalapp.comparison.overview import PinResults, Result
from evalapp.comparison.statistics import difference
from evalapp.judging.endpoints.replies import is_answered, provider_fault, reply_text
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import MEANING, Outcome
from labeling.annotation.ledger import Item, Ledger
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Part, Step, Verdict

_PASSES = {"1": True, "yes": True, "0": False, "no": False}


@dataclass(frozen=True)
class Said:
    """A judge's verdict on one of its own claims."""

    claim: str
    exact: bool
    verdict: str | None
    reason: str | None
    passes: bool | None


@dataclass
class Line:
    text: str
    cells: list[list[Said]]  # one for each pin
    is_labelled_claim: bool = False
    verdict: str | None = None
    votes: str = ""
    evidence: list[dict[str, Any]] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        if self.verdict in (None, Verdict.NOT_A_CLAIM):
            return False
        wrong = self.verdict != Verdict.SUPPORTED
        return any(said.passes is wrong for cell in self.cells for said in cell)


@dataclass(frozen=True)
class Column:
    pin: Pin
    result: Result
    score: Score

    @property
    def findings(self) -> dict[str, Any]:
        return dict(self.score.transcript.findings) if self.score.transcript else {}

    @property
    def exchanges(self) -> list[dict[str, Any]]:
        return list(self.score.transcript.exchanges) if self.score.transcript else []

    @property
    def meaning(self) -> str:
        return MEANING[Outcome(self.score.outcome)]

    @property
    def last_reply(self) -> tuple[str, str] | None:
        """The step and the text of the reply that decided the outcome."""
        asked = [one for one in self.exchanges if is_answered(one) or provider_fault(one)]
        if self.score.outcome in (Outcome.SCORED, Outcome.VERDICT_MISMATCH):
            asked = [one for one in asked if one["step"] in ("verdicts", "statements", "score")]
        elif self.score.outcome == Outcome.NO_CLAIMS:
            asked = [
                one for one in asked if one["step"].endswith(("claims", "statements"))
            ] or asked
        else:
            asked = [one for one in asked if one.get("rejected") or provider_fault(one)] or asked
        return (asked[-1]["step"], reply_text(asked[-1])) if asked else None

    @property
    def has_claims(self) -> bool:
        """Whether it judges the answer's claims against the chunks, as the labels do."""
        metric = self.pin.metric
        return bool(
            metric and metric.oracle == Oracle.FAITHFULNESS and self.pin.split != Split.NONE
        )

    @property
    def remainder(self) -> float | None:
        error, definition = self.result.error, self.result.gap.definition
        return None if error is None or definition is None else difference(error, definition)


def columns(pins: list[PinResults]) -> list[Column]:
    """From an overview of just one row."""
    ids = [pin.results[0].score_id for pin in pins]
    scores = Score.objects.select_related("transcript").in_bulk(ids)
    return [Column(pin.pin, pin.results[0], scores[pk]) for pin, pk in zip(pins, ids, strict=True)]


def lines(ledger: Ledger, shown: list[Column]) -> list[Line]:
    """The row's claims, followed by those that only a judge found."""
    claims = ledger.current_claims(Part.ANSWER)
    found = [_labelled(ledger, claim.pk, claim.text, len(shown)) for claim in claims]
    for place, column in enumerate(shown):
        theirs = column.findings.get("claims", [])
        matches = align([line.text for line in found], theirs)
        for text, match, verdict in zip(theirs, matches, _verdicts(column), strict=True):
            if match is None:
                found.append(Line(text, [[] for _ in shown]))
            word = verdict.get("verdict")
            passes = _PASSES.get(word, column.pin.unsupported_passes) if word else None
            said = Said(text, not match or match.exact, word, verdict.get("reason"), passes)
            found[match.claim if match else -1].cells[place].append(said)
    return found


def _labelled(ledger: Ledger, claim_id: int, text: str, pins: int) -> Line:
    item = Item(Step.SUPPORT, claim_id)
    tally, decision = ledger.tally(item), ledger.decision(item)
    labels = [decision] if decision else ledger.counted(item)
    agreeing = [label for label in labels if label.verdict == tally.verdict]
    if decision:
        votes = "decided"
    elif tally.verdict:
        votes = f"{len(agreeing)} of {len(labels)}"
    else:
        votes = "disputed" if tally.disputed else "needs labels"
    passages = {label.evidence["text"]: label.evidence for label in agreeing if label.evidence}
    cells: list[list[Said]] = [[] for _ in range(pins)]
    return Line(text, cells, True, tally.settled, votes, list(passages.values()))


def _verdicts(column: Column) -> list[dict[str, Any]]:
    """One for each of the judge's claims. By position only if the two lists pair up."""
    claims, verdicts = column.findings.get("claims", []), column.findings.get("verdicts", [])
    named = {verdict.get("claim"): verdict for verdict in verdicts}
    if len(verdicts) == len(claims) and column.score.outcome != Outcome.VERDICT_MISMATCH:
        is_reordered = len(named) == len(claims) and named.keys() == set(claims)
        return [named[claim] for claim in claims] if is_reordered else list(verdicts)
    return [named.get(claim, {}) for claim in claims]
