"""What every output says of a check and of a row."""

from collections import Counter

from evalapp.filters import spaced
from evalapp.gate.checks import NOT_RUN, Check, Scored
from evalapp.gate.rules import On
from evalapp.judging.outcomes import MEANING, Outcome

LISTED = 20  # rows of each kind, for people


def of_unscored(check: Check) -> str:
    if not check.unscored:
        return ""
    counts = Counter(one.outcome for one in check.unscored).most_common()
    kinds = ", ".join(f"{count:,} {outcome}" for outcome, count in counts)
    return f"No usable score: {kinds}. Allowed: {check.allowed:,}."


def of_bad_answer(check: Check, one: Scored) -> str:
    if not one.row.answers and check.rule.on in (On.ANSWERED, On.BASELINE):
        return "declines"
    against = "its baseline" if check.rule.on == On.BASELINE else f"{check.rule.bar:g}"
    return f"scores {one.value or 0:.4g}, under {against}"


def of_failure(one: Scored) -> str:
    meaning = "It was not scored." if one.outcome == NOT_RUN else MEANING[Outcome(one.outcome)]
    return f"{spaced(one.outcome)}: {meaning}"


def listed(check: Check) -> list[tuple[str, str, str]]:
    """The rows to look at: what kind of trouble, the row, and in words."""
    bad = [] if check.is_met else check.faulted
    lines = []
    for kind, rows in (("Bad answer", bad), ("No usable score", check.unscored)):
        for one in rows[:LISTED]:
            words = of_bad_answer(check, one) if rows is bad else of_failure(one)
            lines.append((kind, one.row.name, words))
        if len(rows) > LISTED:
            lines.append((kind, "…", f"and {len(rows) - LISTED:,} more"))
    return lines
