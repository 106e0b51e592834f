"""Checks whether scores have got worse since a baseline, by the mean paired difference."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalapp.comparison.analysis.pairing import pair_rows
from evalapp.comparison.loading.grid import codes_of
from evalapp.comparison.report.wording import in_words
from evalapp.gate.checks import NO_BASELINE, Allowance, Check, Scored, worst_first
from evalapp.gate.requirements import Earlier
from evalapp.gate.rules import Rule
from evalapp.stats.bootstrap import FEWEST, means
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure
from evalapp.stats.tolerance import DECIMALS, gaps

# Few questions can never show a drop beyond noise. So one that is this much larger than the
# allowed drop fails even while it could be noise.
LARGE_DROP = 0.05


def as_baseline(scores: Sequence[Scored], direction: Direction) -> list[Earlier]:
    """An answer that declines counts as the worst, or a version could do better by declining."""
    return [
        Earlier(row.id, row.question, value if row.answers else direction.worst)
        for row, _, value in scores
    ]


def check_baseline(
    rule: Rule, pin: str, scores: Sequence[Scored], allowance: Allowance, baseline: list[Earlier]
) -> Check:
    """A question that cannot be compared uses up allowance, or hard ones could be left out."""
    now = as_baseline(scores, rule.direction)
    pairs = pair_rows(
        [(row.id, row.question) for row in baseline], [(row.id, row.question) for row in now]
    )
    paired = {old for old, _ in pairs}
    missing = [row.id for place, row in enumerate(baseline) if place not in paired]
    unscored = [scored for scored in scores if scored.value is None]
    for old, new in pairs:
        if baseline[old].value is None and scores[new].value is not None:
            unscored.append(scores[new]._replace(outcome=NO_BASELINE))
    check = Check(
        rule,
        is_met=False,
        sentence="",
        pin=pin,
        unscored=unscored,
        allowed=allowance.of(len(scores) + len(missing)),
        missing=missing,
    )
    known = [(old, new) for old, new in pairs if None not in (baseline[old].value, now[new].value)]
    if len(known) < FEWEST:
        return replace(
            check, sentence=f"Only {len(known)} scored questions are in the baseline too."
        )
    before = np.array([baseline[old].value for old, _ in known], float)
    after = np.array([now[new].value for _, new in known], float)
    moves = gaps(after, before)
    (change,) = means(codes_of([now[new].question for _, new in known]), moves)
    sign = rule.direction.sign
    worse = [scores[new] for (_, new), move in zip(known, moves, strict=True) if move * sign < 0]
    remarks = {
        "New questions, not compared": len(now) - len(pairs),
        "Paired by id, with another question": sum(
            baseline[old].question != now[new].question for old, new in pairs
        ),
    }
    is_met, verdict = _judge_change(change, rule)
    sentence = (
        f"On {len(known):,} shared questions the change is {in_words(change, 'signed')}. {verdict}"
    )
    return replace(
        check,
        is_met=is_met,
        sentence=sentence + "".join(f" {what}: {n:,}." for what, n in remarks.items() if n),
        faulted=worst_first(worse, rule),
    )


def _judge_change(change: Figure, rule: Rule) -> tuple[bool, str]:
    """Whether the rule is met, and how sure that is."""
    allowed = rule.bar or 0
    sign = rule.direction.sign
    drop = "drop" if rule.direction == Direction.HIGHER else "rise"
    too_much = f"A {drop} of more than {allowed:g}" if allowed else f"A {drop}"
    least_drop, most_drop = sorted(-sign * end for end in change.interval or (-1, 1))
    if least_drop > allowed:
        return False, f"{too_much} is shown."
    if round(-sign * (change.value or 0) - allowed, DECIMALS) > LARGE_DROP:
        return False, (
            f"{too_much} is not shown, but it is not ruled out, and the one observed is more than "
            f"{LARGE_DROP} past what is allowed."
        )
    if most_drop > allowed:
        return True, f"{too_much} is not shown, though it is not ruled out."
    return True, f"{too_much} is ruled out."
