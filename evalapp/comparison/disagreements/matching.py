"""A judge's claims and verdicts laid beside the labels, and the points where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalapp.comparison.disagreements.alignment import align, is_part
from evalapp.comparison.disagreements.causes import NO_CAUSE, Cause
from labeling.oracle.steps import Step, Verdict
from labeling.text.storable import digest

Json = dict[str, Any]
Judged = Sequence[tuple[str, str | None]]  # each claim or chunk, and its verdict

GOOD = (Verdict.SUPPORTED, "relevant")
PASSES = {"1": True, "yes": True, "0": False, "no": False}
# Where a score's findings keep the claims and the verdicts of each step.
_KEPT_AS = {
    Step.SUPPORT: ("claims", "verdicts"),
    Step.IN_REFERENCE: ("claims", "verdicts"),
    Step.IN_ANSWER: ("reference_claims", "reference_verdicts"),
    Step.RELEVANCE: ("", "chunk_verdicts"),
    Step.RECALL: ("", "statements"),
}


class Said(NamedTuple):
    """A judge's verdict on one of its own claims."""

    claim: str
    exact: bool
    verdict: str | None
    reason: str | None
    passes: bool | None


class Point(NamedTuple):
    """One thing on which a lead can say who is right: by default, the score as a whole."""

    cause: Cause
    step: Step | None = None
    place: int | None = None  # of the labelled claim or chunk; None for a judge's own claim
    subject: str = ""
    copy: int = 0  # two claims with the same text stay two

    @property
    def key(self) -> str:
        """Made of text, so that a review outlives a new score and a move to another machine."""
        return f"{self.step}-{digest(self.subject, self.copy)[:12]}" if self.step else ""


@dataclass(slots=True)
class Matched:
    """One pin on one step of one row. `cells` and `gold` run beside `ours`."""

    step: Step
    ours: Judged
    cells: list[list[Said]]
    gold: list[Said | None]
    own: list[Said] = field(default_factory=list)  # that match none of ours
    joined: dict[int, list[int]] = field(default_factory=dict)  # ours that it took as one claim

    def points(self) -> Iterator[Point]:
        # DeepEval's recall does not say which sentence a verdict is about.
        if not all(said.claim for said in self.own) or not (self.own or any(self.cells)):
            return
        texts = [text for text, _ in self.ours] + [said.claim for said in self.own]
        for place, text in enumerate(texts):
            is_ours = place < len(self.ours)
            if (cause := self._cause(place) if is_ours else Cause.EXTRACTION) is not NO_CAUSE:
                copy = texts[:place].count(text)
                yield Point(cause, self.step, place if is_ours else None, text, copy)

    def _cause(self, place: int) -> Cause:
        verdict, cell, gold = self.ours[place][1], self.cells[place], self.gold[place]
        if verdict is None:
            return NO_CAUSE
        if verdict == Verdict.NOT_A_CLAIM:
            return Cause.EXTRACTION if cell and place not in self.joined else NO_CAUSE
        is_good = verdict in GOOD
        if place in self.joined:
            together = (self.ours[one][1] for one in self.joined[place])
            is_good = all(one in (*GOOD, Verdict.NOT_A_CLAIM) for one in together)
        cause = self._against(verdict, is_good, cell) if cell else Cause.EXTRACTION
        if gold and gold.passes != (verdict in GOOD):
            cause |= self._against(verdict, verdict in GOOD, [gold]) & ~Cause.DEFINITION
        return cause

    def _against(self, verdict: str, is_good: bool, parts: list[Said]) -> Cause:
        """A claim that the judge split passes only if all its parts do."""
        passed = all(said.passes for said in parts)
        if passed == is_good or (passed and verdict in GOOD):
            return NO_CAUSE
        if self.step == Step.RELEVANCE:
            return Cause.CHUNK
        if is_good:
            return Cause.FAILED_GOOD
        was_noticed = any(said.verdict == "borderline" for said in parts)
        return (
            Cause.DEFINITION
            if was_noticed and verdict != Verdict.CONTRADICTED
            else Cause.PASSED_BAD
        )


def match(step: Step, ours: Judged, findings: Json, gold: Json | None, lenient: bool) -> Matched:
    """`lenient` says that a borderline verdict counts as a pass."""
    theirs, given = said_in(step, findings, lenient), iter(said_in(step, gold or {}, lenient))
    of_gold = [None if one == Verdict.NOT_A_CLAIM else next(given, None) for _, one in ours]
    found = Matched(step, ours, [[] for _ in ours], of_gold)
    if step == Step.RELEVANCE and len(theirs) == len(ours):
        found.cells = [[said] for said in theirs]
        return found
    texts = [text for text, _ in ours]
    matches = align(texts, [said.claim for said in theirs])
    for said, one in zip(theirs, matches, strict=True):
        if one:
            found.cells[one.claim].append(Said(said.claim, one.exact, *said[2:]))
        else:
            found.own.append(said)
    for place in (place for place, cell in enumerate(found.cells) if not cell):
        for said, one in zip(theirs, matches, strict=True):
            if one and not one.exact and is_part(texts[place], said.claim):
                found.cells[place].append(said._replace(exact=False))
                found.joined[place] = found.joined.setdefault(one.claim, [one.claim])
                found.joined[place].append(place)
                break
    return found


def said_in(step: Step, findings: Json, lenient: bool) -> list[Said]:
    """One for each of the judge's claims."""
    of_claims, of_verdicts = _KEPT_AS[step]
    verdicts = findings.get(of_verdicts, [])
    named = [one.get("claim", "") for one in verdicts]
    claims = findings.get(of_claims, []) if of_claims else named
    if named != claims and not _is_in_order(claims, named):
        by_claim = dict(zip(named, verdicts, strict=True))
        verdicts = [by_claim.get(claim, {}) for claim in claims]
    said = []
    for claim, one in zip(claims, verdicts, strict=True):
        word = one.get("verdict")
        said.append(Said(claim, True, word, one.get("reason"), word and PASSES.get(word, lenient)))
    return said


def _is_in_order(claims: list[str], named: list[str]) -> bool:
    """A verdict may name no claim, or reword it. One that names another claim is not in order."""
    pairs = zip(claims, named, strict=False)
    return len(claims) == len(named) and all(
        one == name or name not in claims for one, name in pairs
    )
