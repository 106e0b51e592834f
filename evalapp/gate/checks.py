"""Checks whether scores meet a requirement. Only a usable score is held against a threshold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from statistics import fmean
from typing import NamedTuple

from evalapp.filters import percent
from evalapp.gate.rules import On, Rule, share_in
from evalapp.judging.outcomes import Outcome
from evalapp.stats.direction import Direction
from evalapp.stats.releases import needed
from evalapp.stats.tolerance import DECIMALS
from labeling.errors import InputError

# These stand in place of an outcome.
NOT_RUN = "not_run"
NO_BASELINE = "baseline_unscored"


class GateRow(NamedTuple):
    pk: int
    id: str
    rag_version: str
    question: str  # its digest
    tags: dict[str, str]
    answers: bool  # the answer does not decline

    @property
    def name(self) -> str:
        return f"{self.id} ({self.rag_version})" if self.rag_version else self.id


class Scored(NamedTuple):
    row: GateRow
    outcome: str
    value: float | None  # None unless it is usable

    @property
    def is_no_answer(self) -> bool:
        """There was nothing to score, which is the answer's doing and not the judge's."""
        return not self.row.answers and self.outcome in (Outcome.MISSING_FIELD, Outcome.NO_CLAIMS)


class Allowance(NamedTuple):
    """How many rows may lack a usable score: a number of them, or a share."""

    rows: int = 0
    share: float = 0

    @classmethod
    def read(cls, text: str) -> "Allowance":
        if re.fullmatch(r"[0-9]{1,9}", text):
            return cls(int(text))
        share = share_in(text)
        if share == 1 and "%" not in text:
            raise InputError(f"{text} could be one row or all of them. Write 1 or 100%.")
        return cls(0, share)

    def of(self, rows: int) -> int:
        return self.rows + int(round(self.share * rows, DECIMALS))


@dataclass(frozen=True)
class Check:
    rule: Rule
    is_met: bool  # by the answers that have a score
    sentence: str
    pin: str = ""
    faulted: list[Scored] = field(default_factory=list)  # the answers that count against it
    unscored: list[Scored] = field(default_factory=list)
    allowed: int = 0  # how many rows may be unscored or missing
    missing: list[str] = field(default_factory=list)  # the baseline's ids that no row answers

    @property
    def is_judged(self) -> bool:
        return len(self.unscored) + len(self.missing) <= self.allowed

    @property
    def passed(self) -> bool:
        return self.is_met and self.is_judged


def check_answered(rule: Rule, rows: Sequence[GateRow]) -> Check:
    declined = [Scored(row, Outcome.SCORED, None) for row in rows if not row.answers]
    count = len(rows) - len(declined)
    is_met = count >= needed(100 * (rule.bar or 0), len(rows))
    sentence = f"{count:,} of {len(rows):,} questions are answered, {percent(count / len(rows))}."
    return Check(rule, is_met, sentence, faulted=declined)


class _Finding(NamedTuple):
    is_met: bool
    sentence: str
    faulted: list[Scored]


def check_scores(rule: Rule, pin: str, scores: Sequence[Scored], allowance: Allowance) -> Check:
    unscored = [scored for scored in scores if scored.value is None]
    if len(unscored) == len(scores):
        finding = _Finding(False, "No row has a usable score.", [])
    elif rule.on == On.ROWS:
        finding = _check_rows(rule, scores)
    elif rule.on == On.MEAN:
        finding = _check_mean(rule, scores)
    else:
        finding = _check_slices(rule, scores)
    return Check(
        rule,
        is_met=finding.is_met,
        sentence=finding.sentence,
        pin=pin,
        faulted=worst_first(finding.faulted, rule),
        unscored=unscored,
        allowed=allowance.of(len(scores)),
    )


def worst_first(scores: Sequence[Scored], rule: Rule) -> list[Scored]:
    return sorted(scores, key=lambda scored: (scored.value or 0) * rule.direction.sign)


def _reaches(value: float, rule: Rule) -> bool:
    return (round(value, DECIMALS) - (rule.bar or 0)) * rule.direction.sign >= 0


def _usable(scores: Sequence[Scored]) -> list[float]:
    return [scored.value for scored in scores if scored.value is not None]


def _missing_the_bar(rule: Rule, scores: Sequence[Scored]) -> list[Scored]:
    return [
        scored for scored in scores if scored.value is not None and not _reaches(scored.value, rule)
    ]


def _check_rows(rule: Rule, scores: Sequence[Scored]) -> _Finding:
    faulted = _missing_the_bar(rule, scores)
    total = len(_usable(scores))
    passing = total - len(faulted)
    least = needed(100 * rule.share, total)
    reach = "reach" if rule.direction == Direction.HIGHER else "stay within"
    sentence = f"{passing:,} of {total:,} scored answers {reach} {rule.bar:g}, and {least:,} must."
    return _Finding(passing >= least, sentence, faulted)


def _check_mean(rule: Rule, scores: Sequence[Scored]) -> _Finding:
    usable = _usable(scores)
    mean = fmean(usable)
    sentence = f"The mean of {len(usable):,} scored answers is {_formatted(mean, rule)}."
    return _Finding(_reaches(mean, rule), sentence, _missing_the_bar(rule, scores))


def _check_slices(rule: Rule, scores: Sequence[Scored]) -> _Finding:
    slices = _by_slice(rule, scores)
    if not slices:
        tag = f"the tag {rule.tag}" if rule.tag else "a tag"
        return _Finding(False, f"No row has {tag}.", [])
    usable = {name: _usable(inside) for name, inside in slices.items()}
    sign = rule.direction.sign
    # A slice without a usable score counts as the worst.
    means = {name: fmean(values) if values else -inf * sign for name, values in usable.items()}
    ranked = sorted(slices, key=lambda name: means[name] * sign)
    failing = [name for name in ranked if not _reaches(means[name], rule)]

    def describe(name: str) -> str:
        if not usable[name]:
            return f"{name} has no usable score"
        return f"{name} has {_formatted(means[name], rule)} on {len(usable[name]):,} rows"

    worst = "; ".join(map(describe, failing[:10] or ranked[:1]))
    sentence = f"{len(slices) - len(failing):,} of {len(slices):,} slices meet it. Worst: {worst}."
    faulted = {
        scored.row.pk: scored for name in failing for scored in _missing_the_bar(rule, slices[name])
    }
    return _Finding(not failing, sentence, list(faulted.values()))


def _by_slice(rule: Rule, scores: Sequence[Scored]) -> dict[str, list[Scored]]:
    """The rows that lack the tag are a slice too, or they would be held to nothing."""
    slices: dict[str, list[Scored]] = defaultdict(list)
    untagged = f"no {rule.tag or 'tag'}"
    for scored in scores:
        tags = [f"{tag}={value}" for tag, value in scored.row.tags.items() if rule.tag in ("", tag)]
        for name in tags or [untagged]:
            slices[name].append(scored)
    return {} if list(slices) == [untagged] else slices


def _formatted(value: float, rule: Rule) -> str:
    """With two decimals or, if it misses the bar, as many as it takes to see that."""
    decimals = 2
    if not _reaches(value, rule):
        while decimals < DECIMALS and _reaches(round(value, decimals), rule):
            decimals += 1
    return f"{value:.{decimals}f}"
