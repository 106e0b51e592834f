"""Lays a judge's claims and verdicts beside the labels, and finds the points that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from evalapp.comparison.disagreements.alignment import align, is_part
from evalapp.comparison.disagreements.causes import NO_CAUSE, Cause
from labeling.oracle.steps import STEPS, Part, Step, Verdict
from labeling.text.storable import Json, digest

Judged = Sequence[tuple[str, str | None]]  # each claim or chunk, and its verdict

# Whether each of a judge's verdicts is a pass. For "borderline" that depends on the pin.
PASSES = {"1": True, "yes": True, "0": False, "no": False}
_NOT_A_CLAIM = Verdict.NOT_A_CLAIM.value  # Looking a member up in its enum is slow.


@dataclass(slots=True)
class Said:
    """A judge's verdict on one of its own claims."""

    claim: str
    exact: bool  # the claim reads like the labelled one that it is matched to
    verdict: str | None
    reason: str | None
    passes: bool | None


class Point(NamedTuple):
    """One thing on which a lead can say who is right: by default, the score as a whole."""

    cause: Cause
    step: str | None = None
    place: int | None = None  # of the labelled claim or chunk; None for a judge's own claim
    subject: str = ""
    copy: int = 0  # counts the earlier claims with the same text, to tell them apart

    @property
    def key(self) -> str:
        """Made from text and no id, so that a review outlives a new score, or an export."""
        return f"{self.step}-{digest(self.subject, self.copy)[:12]}" if self.step else ""


@dataclass(slots=True)
class Matched:
    """One pin on one step of one row. `cells` and `gold` have an entry for each of `labels`."""

    step: str
    labels: Judged  # the labelled claims or chunks
    cells: list[list[Said]]  # what the judge said of its claims that match each of them
    gold: list[Said | None]  # what it said of each in the gold run
    unmatched: list[Said] = field(default_factory=list)  # its claims that match no labelled one
    # For a labelled claim that the judge merged with others, the places of all of them.
    joined: dict[int, list[int]] = field(default_factory=dict)

    def points(self) -> Iterator[Point]:
        # DeepEval's recall does not say which sentence a verdict is about.
        if self.unmatched and not all(said.claim for said in self.unmatched):
            return
        if not (self.unmatched or any(self.cells)):
            return
        good = STEPS[self.step].good_verdict
        texts: list[str] = []
        for place, (text, verdict) in enumerate(self.labels):
            if (cause := self._cause(place, verdict, good)) is not NO_CAUSE:
                yield Point(cause, self.step, place, text, texts.count(text))
            texts.append(text)
        for said in self.unmatched:
            yield Point(Cause.EXTRACTION, self.step, None, said.claim, texts.count(said.claim))
            texts.append(said.claim)

    def _cause(self, place: int, verdict: str | None, good: str) -> Cause:
        cell, gold = self.cells[place], self.gold[place]
        if verdict is None:
            return NO_CAUSE
        if verdict == _NOT_A_CLAIM:
            return Cause.EXTRACTION if cell and place not in self.joined else NO_CAUSE
        is_good = should_pass = verdict == good
        if place in self.joined:
            merged = (self.labels[other][1] for other in self.joined[place])
            should_pass = all(label in (good, _NOT_A_CLAIM) for label in merged)
        # A claim that the judge has split passes only if all its parts do.
        passed = bool(cell[0].passes) if len(cell) == 1 else all(said.passes for said in cell)
        if not cell:
            cause = Cause.EXTRACTION
        elif passed == should_pass or (passed and is_good):
            cause = NO_CAUSE
        else:
            cause = self._cause_of_wrong_verdict(verdict, should_pass, cell)
        if gold and bool(gold.passes) != is_good:
            cause |= self._cause_of_wrong_verdict(verdict, is_good, [gold]) & ~Cause.DEFINITION
        return cause

    def _cause_of_wrong_verdict(self, verdict: str, should_pass: bool, parts: list[Said]) -> Cause:
        if STEPS[self.step].per_chunk:
            return Cause.CHUNK
        if should_pass:
            return Cause.FAILED_GOOD
        # A judge that says "borderline" of an unsupported claim is right. The formula passes it.
        was_noticed = any(said.verdict == "borderline" for said in parts)
        if was_noticed and verdict != Verdict.CONTRADICTED:
            return Cause.DEFINITION
        return Cause.PASSED_BAD


def match(step: str, labels: Judged, findings: Json, gold: Json | None, lenient: bool) -> Matched:
    """`gold` is the gold run's findings. `lenient` says that a borderline verdict is a pass."""
    theirs = said_in(step, findings, lenient)
    # The gold run was given the labelled claims in order, without those that are not a claim.
    in_gold_run = iter(said_in(step, gold, lenient) if gold else ())
    gold_verdicts = [
        None if verdict == _NOT_A_CLAIM else next(in_gold_run, None) for _, verdict in labels
    ]
    if STEPS[step].per_chunk and len(theirs) == len(labels):
        return Matched(step, labels, [[said] for said in theirs], gold_verdicts)
    matched = Matched(step, labels, [[] for _ in labels], gold_verdicts)
    alignment = align([text for text, _ in labels], [said.claim for said in theirs])
    reworded = []
    for said, closest in zip(theirs, alignment, strict=True):
        if closest is None:
            matched.unmatched.append(said)
            continue
        said.exact = closest.exact
        matched.cells[closest.claim].append(said)
        if not closest.exact:
            reworded.append((said, closest.claim))
    if reworded and not all(matched.cells):
        _match_merged_claims(matched, reworded)
    return matched


def _match_merged_claims(matched: Matched, reworded: list[tuple[Said, int]]) -> None:
    """A labelled claim that nothing matches may be part of a judge's claim that matches another."""
    for place, (text, _) in enumerate(matched.labels):
        if matched.cells[place]:
            continue
        for said, closest in reworded:
            if is_part(text, said.claim):
                matched.cells[place].append(said)
                merged = matched.joined.setdefault(closest, [closest])
                merged.append(place)
                matched.joined[place] = merged
                break


def said_in(step: str, findings: Json, lenient: bool) -> list[Said]:
    """What a score's findings say of each of the judge's claims."""
    claims_key, verdicts_key = _keys_in_findings(step)
    verdicts = findings.get(verdicts_key, [])
    named = [entry.get("claim", "") for entry in verdicts]
    claims = findings.get(claims_key, []) if claims_key else named
    if named != claims and not _is_in_order(claims, named):
        by_claim = dict(zip(named, verdicts, strict=True))
        verdicts = [by_claim.get(claim, {}) for claim in claims]
    said = []
    for claim, entry in zip(claims, verdicts, strict=True):
        verdict = entry.get("verdict")
        passes = verdict and PASSES.get(verdict, lenient)
        said.append(Said(claim, True, verdict, entry.get("reason"), passes))
    return said


@cache
def _keys_in_findings(step: str) -> tuple[str | None, str]:
    """Where findings keep the step's claims, if not with the verdicts, and its verdicts."""
    if STEPS[step].per_chunk:
        return None, "chunk_verdicts"
    if step == Step.RECALL:  # both frameworks split the reference and judge it in one request
        return None, "statements"
    if STEPS[step].part == Part.REFERENCE:
        return "reference_claims", "reference_verdicts"
    return "claims", "verdicts"


def _is_in_order(claims: list[str], named: list[str]) -> bool:
    """A verdict may name no claim, or reword it. One that names another claim is not in order."""
    if len(claims) != len(named):
        return False
    if set(claims).isdisjoint(named):  # as with DeepEval, whose verdicts name no claim
        return True
    return all(
        name == claim or name not in claims for claim, name in zip(claims, named, strict=True)
    )
