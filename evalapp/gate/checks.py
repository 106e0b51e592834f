"""Whether the scores meet a requirement. Only `scored` is held against a threshold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from evalapp.comparison.grid import codes_of, gaps
from evalapp.comparison.inference.bootstrap import FEWEST, means
from evalapp.comparison.inference.releases import needed
from evalapp.comparison.pairing import pair_rows
from evalapp.comparison.statistics import DECIMALS
from evalapp.comparison.wording import told
from evalapp.filters import percent
from evalapp.gate.requirements import Earlier
from evalapp.gate.rules import On, Rule
from evalapp.judging.outcomes import Outcome

NOT_RUN = "not_run"  # in place of an outcome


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


class Allowance(NamedTuple):
    """For rows without a usable score: a number of them, or a share."""

    rows: int = 0
    share: float = 0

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

    @property
    def is_judged(self) -> bool:
        return len(self.unscored) <= self.allowed

    @property
    def passed(self) -> bool:
        return self.is_met and self.is_judged


def check_answered(rule: Rule, rows: Sequence[GateRow]) -> Check:
    declined = [Scored(row, Outcome.SCORED, None) for row in rows if not row.answers]
    count = len(rows) - len(declined)
    is_met = count >= needed(100 * (rule.bar or 0), len(rows))
    sentence = f"{count:,} of {len(rows):,} questions are answered, {percent(count / len(rows))}."
    return Check(rule, is_met, sentence, faulted=declined)


def check_scores(
    rule: Rule, pin: str, scores: Sequence[Scored], allowance: Allowance, baseline: list[Earlier]
) -> Check:
    usable = [one for one in scores if one.value is not None]
    unscored = [one for one in scores if one.value is None]
    if not usable:
        found: _Found = False, "No row has a usable score.", []
    elif rule.on == On.BASELINE:
        found = _against(rule, scores, baseline)
    else:
        found = {On.ROWS: _rows, On.MEAN: _mean, On.SLICES: _slices}[rule.on](rule, usable)
    is_met, sentence, faulted = found
    faulted.sort(key=lambda one: one.value or 0)
    return Check(rule, is_met, sentence, pin, faulted, unscored, allowance.of(len(scores)))


def as_baseline(scores: Sequence[Scored]) -> list[Earlier]:
    """An answer that declines counts 0, or a version could rise by declining."""
    counted = (one for one in scores if one.value is not None or not one.row.answers)
    return [Earlier(row.id, row.question, (value or 0) * row.answers) for row, _, value in counted]


_Found = tuple[bool, str, list[Scored]]


def _reaches(value: float | None, rule: Rule) -> bool:
    return round(value or 0, DECIMALS) >= (rule.bar or 0)


def _under(rule: Rule, usable: list[Scored]) -> list[Scored]:
    return [one for one in usable if not _reaches(one.value, rule)]


def _rows(rule: Rule, usable: list[Scored]) -> _Found:
    under, least = _under(rule, usable), needed(100 * rule.share, len(usable))
    count = len(usable) - len(under)
    sentence = (
        f"{count:,} of {len(usable):,} scored answers reach {rule.bar:g}, and {least:,} must."
    )
    return count >= least, sentence, under


def _mean(rule: Rule, usable: list[Scored]) -> _Found:
    mean = fmean(one.value or 0 for one in usable)
    sentence = f"The mean of {len(usable):,} scored answers is {_beside(mean, rule)}."
    return _reaches(mean, rule), sentence, _under(rule, usable)


def _slices(rule: Rule, usable: list[Scored]) -> _Found:
    slices: dict[str, list[Scored]] = defaultdict(list)
    for one in usable:
        for name, value in one.row.tags.items():
            if rule.tag in ("", name):
                slices[f"{name}={value}"].append(one)
    if not slices:
        return False, f"No scored row has {f'the tag {rule.tag}' if rule.tag else 'a tag'}.", []
    of_slice = {name: fmean(one.value or 0 for one in own) for name, own in slices.items()}
    low = sorted(
        (name for name in slices if not _reaches(of_slice[name], rule)), key=of_slice.__getitem__
    )
    named = "; ".join(
        f"{name} has {_beside(of_slice[name], rule)} on {len(slices[name]):,} rows"
        for name in low[:10] or [min(slices, key=of_slice.__getitem__)]
    )
    faulted = {one.row.pk: one for name in low for one in _under(rule, slices[name])}
    sentence = f"{len(slices) - len(low):,} of {len(slices):,} slices reach it. Lowest: {named}."
    return not low, sentence, list(faulted.values())


def _against(rule: Rule, scores: Sequence[Scored], baseline: list[Earlier]) -> _Found:
    counted = [one for one in scores if as_baseline([one])]
    now = as_baseline(counted)
    pairs = pair_rows([one[:2] for one in baseline], [one[:2] for one in now])
    if len(pairs) < FEWEST:
        return False, f"Only {len(pairs)} scored questions are in the baseline too.", []
    before = np.array([baseline[old].value for old, _ in pairs], float)
    moves = gaps(np.array([now[new].value for _, new in pairs], float), before)
    (change,) = means(codes_of([now[new].question for _, new in pairs]), moves)
    worse = [counted[new] for (_, new), move in zip(pairs, moves, strict=True) if move < 0]
    sentence = f"On {len(pairs):,} shared questions the change is {told(change, 'signed')}."
    return not change.is_below(-(rule.bar or 0)), sentence, worse


def _beside(value: float, rule: Rule) -> str:
    """With as many decimals as it takes to see that it misses the bar."""
    misses = not _reaches(value, rule)
    decimals = next(
        (n for n in range(2, 9) if not misses or not _reaches(round(value, n), rule)), 9
    )
    return f"{value:.{decimals}f}"
