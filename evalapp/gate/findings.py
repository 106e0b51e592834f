"""What every output says of a check and of a row."""

from collections import Counter

from evalapp.filters import spaced
from evalapp.gate.checks import NO_BASELINE, NOT_RUN, Check, Scored
from evalapp.gate.rules import On
from evalapp.judging.outcomes import MEANING, Outcome
from evalapp.stats.direction import Direction

LISTED = 20  # rows of each kind, for people
MISSING = "the baseline has this question, and these rows do not"
_MEANING = {NOT_RUN: "It was not scored.", NO_BASELINE: "Its baseline has no usable score."}


def of_unscored(check: Check) -> str:
    counts = Counter(one.outcome for one in check.unscored).most_common()
    kinds = [f"{count:,} {outcome}" for outcome, count in counts]
    kinds += [f"{len(check.missing):,} missing from the answers"] * bool(check.missing)
    if not kinds:
        return ""
    how = "" if check.is_judged else ", which --allow-unscored raises"
    return f"No usable score: {', '.join(kinds)}. Allowed: {check.allowed:,}{how}."


def of_bad_answer(check: Check, one: Scored) -> str:
    if not one.row.answers and check.rule.on in (On.ANSWERED, On.BASELINE):
        return "declines"
    against = "its baseline" if check.rule.on == On.BASELINE else f"{check.rule.bar:g}"
    side = "under" if check.rule.direction == Direction.HIGHER else "over"
    return f"scores {one.value or 0:.4g}, {side} {against}"


def of_failure(one: Scored) -> str:
    meaning = _MEANING.get(one.outcome) or MEANING[Outcome(one.outcome)]
    return f"{spaced(one.outcome)}: {meaning}"


def listed(check: Check) -> list[tuple[str, str, str]]:
    """The rows to look at: what kind of trouble, the row, and in words."""
    bad = [] if check.is_met else check.faulted
    silent = [one for one in check.unscored if one.is_no_answer]
    unjudged = [one for one in check.unscored if not one.is_no_answer]
    troubles = {
        "Bad answer": [(one.row.name, of_bad_answer(check, one)) for one in bad],
        "No answer": [(one.row.name, of_failure(one)) for one in silent],
        "No usable score": [(one.row.name, of_failure(one)) for one in unjudged],
        "Missing": [(name, MISSING) for name in check.missing],
    }
    lines = []
    for kind, rows in troubles.items():
        lines += [(kind, *one) for one in rows[:LISTED]]
        if len(rows) > LISTED:
            lines.append((kind, "…", f"and {len(rows) - LISTED:,} more"))
    return lines
