"""Whether the scores have dropped, beyond noise, on the questions of a baseline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalapp.comparison.grid import codes_of, gaps
from evalapp.comparison.inference.bootstrap import FEWEST, means
from evalapp.comparison.pairing import pair_rows
from evalapp.comparison.wording import told
from evalapp.gate.checks import NO_BASELINE, Allowance, Check, Scored
from evalapp.gate.requirements import Earlier
from evalapp.gate.rules import Rule


def as_baseline(scores: Sequence[Scored]) -> list[Earlier]:
    """An answer that declines counts 0, or a version could rise by declining."""
    return [Earlier(row.id, row.question, value if row.answers else 0) for row, _, value in scores]


def check_baseline(
    rule: Rule, pin: str, scores: Sequence[Scored], allowance: Allowance, baseline: list[Earlier]
) -> Check:
    """A question that cannot be compared takes allowance, or hard ones could be left out."""
    now = as_baseline(scores)
    pairs = pair_rows([one[:2] for one in baseline], [one[:2] for one in now])
    asked = {old for old, _ in pairs}
    missing = [one.id for place, one in enumerate(baseline) if place not in asked]
    unscored = [one for one in scores if one.value is None] + [
        scores[new]._replace(outcome=NO_BASELINE)
        for old, new in pairs
        if baseline[old].value is None and scores[new].value is not None
    ]
    allowed = allowance.of(len(scores) + len(missing))
    check = Check(rule, False, "", pin, [], unscored, allowed, missing)
    known = [(old, new) for old, new in pairs if None not in (baseline[old].value, now[new].value)]
    if len(known) < FEWEST:
        return replace(
            check, sentence=f"Only {len(known)} scored questions are in the baseline too."
        )
    before = np.array([baseline[old].value for old, _ in known], float)
    moves = gaps(np.array([now[new].value for _, new in known], float), before)
    (change,) = means(codes_of([now[new].question for _, new in known]), moves)
    worse = [scores[new] for (_, new), move in zip(known, moves, strict=True) if move < 0]
    others = {
        "New questions, not compared": len(now) - len(pairs),
        "Paired by id, with another question": sum(
            baseline[old].question != now[new].question for old, new in pairs
        ),
    }
    sentence = f"On {len(known):,} shared questions the change is {told(change, 'signed')}."
    return replace(
        check,
        is_met=not change.is_below(-(rule.bar or 0)),
        sentence=sentence + "".join(f" {what}: {n:,}." for what, n in others.items() if n),
        faulted=sorted(worse, key=lambda one: one.value or 0),
    )
