"""One row: the people's claims, each pin's claims beside them, and why each pin differs."""

from dataclasses import dataclass, field
from typing import Any

from evalapp.comparison.alignment import align
from evalapp.comparison.overview import PinResults, Result
from evalapp.comparison.statistics import difference
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import MEANING, Outcome
from evalapp.judging.replies import reply_text
from labeling.annotation.ledger import Item, Ledger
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
        deciding = {Outcome.NO_CLAIMS: "claims", Outcome.VERDICT_MISMATCH: "verdicts"}
        step = deciding.get(Outcome(self.score.outcome))
        asked = [one for one in self.exchanges if one["step"] == (step or one["step"])]
        if self.result.is_usable:
            asked = [one for one in asked if one["step"] == "verdicts"]
        if not asked or self.pin.is_local:
            return None
        return asked[-1]["step"], reply_text(asked[-1])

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
