"""Whether the scores meet a requirement. Only `scored` is held against a threshold."""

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

# In place of an outcome.
NOT_RUN, NO_BASELINE = "not_run", "baseline_unscored"


class GateRow(NamedTuple):
    pk: int
    id: str
    rag_version: str
    question: str  # its digest
    tags: dict[str, str]
    answers: bool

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
    """For rows without a usable score: a number of them, or a share."""

    rows: int = 0
    share: float = 0

    @classmethod
    def read(cls, text: str) -> "Allowance":
        if re.fullmatch(r"[0-9]{1,9}", text):
            return cls(int(text))
        if (share := share_in(text)) == 1 and "%" not in text:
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
    allowed: int = 0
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


def check_scores(rule: Rule, pin: str, scores: Sequence[Scored], allowance: Allowance) -> Check:
    unscored = [one for one in scores if one.value is None]
    if len(unscored) == len(scores):
        found: _Found = False, "No row has a usable score.", []
    else:
        found = {On.ROWS: _rows, On.MEAN: _mean, On.SLICES: _slices}[rule.on](rule, scores)
    is_met, sentence, faulted = found
    faulted.sort(key=lambda scored: (scored.value or 0) * rule.direction.sign)
    return Check(rule, is_met, sentence, pin, faulted, unscored, allowance.of(len(scores)))


_Found = tuple[bool, str, list[Scored]]


def _reaches(value: float, rule: Rule) -> bool:
    return (round(value, DECIMALS) - (rule.bar or 0)) * rule.direction.sign >= 0


def _usable(scores: Sequence[Scored]) -> list[float]:
    return [one.value for one in scores if one.value is not None]


def _under(rule: Rule, scores: Sequence[Scored]) -> list[Scored]:
    return [one for one in scores if one.value is not None and not _reaches(one.value, rule)]


def _rows(rule: Rule, scores: Sequence[Scored]) -> _Found:
    under, scored = _under(rule, scores), len(_usable(scores))
    count, least = scored - len(under), needed(100 * rule.share, scored)
    reach = "reach" if rule.direction == Direction.HIGHER else "stay within"
    sentence = f"{count:,} of {scored:,} scored answers {reach} {rule.bar:g}, and {least:,} must."
    return count >= least, sentence, under


def _mean(rule: Rule, scores: Sequence[Scored]) -> _Found:
    mean = fmean(usable := _usable(scores))
    sentence = f"The mean of {len(usable):,} scored answers is {_beside(mean, rule)}."
    return _reaches(mean, rule), sentence, _under(rule, scores)


def _slices(rule: Rule, scores: Sequence[Scored]) -> _Found:
    slices = _by_slice(rule, scores)
    if not slices:
        return False, f"No row has {f'the tag {rule.tag}' if rule.tag else 'a tag'}.", []
    usable = {name: _usable(own) for name, own in slices.items()}
    sign = rule.direction.sign
    means = {name: fmean(own) if own else -inf * sign for name, own in usable.items()}
    ranked = sorted(slices, key=lambda name: means[name] * sign)
    low = [name for name in ranked if not _reaches(means[name], rule)]
    named = "; ".join(
        f"{name} has {_beside(means[name], rule)} on {len(usable[name]):,} rows"
        if usable[name]
        else f"{name} has no usable score"
        for name in low[:10] or ranked[:1]
    )
    faulted = {one.row.pk: one for name in low for one in _under(rule, slices[name])}
    sentence = f"{len(slices) - len(low):,} of {len(slices):,} slices meet it. Worst: {named}."
    return not low, sentence, list(faulted.values())


def _by_slice(rule: Rule, scores: Sequence[Scored]) -> dict[str, list[Scored]]:
    """The rows that lack the tag are a slice too, or they would be held to nothing."""
    slices: dict[str, list[Scored]] = defaultdict(list)
    untagged = f"no {rule.tag or 'tag'}"
    for one in scores:
        tags = [f"{tag}={value}" for tag, value in one.row.tags.items() if rule.tag in ("", tag)]
        for name in tags or [untagged]:
            slices[name].append(one)
    return {} if list(slices) == [untagged] else slices


def _beside(value: float, rule: Rule) -> str:
    """With as many decimals as it takes to see that it misses the bar."""
    misses = not _reaches(value, rule)
    decimals = next(
        (n for n in range(2, 9) if not misses or not _reaches(round(value, n), rule)), 9
    )
    return f"{value:.{decimals}f}"
