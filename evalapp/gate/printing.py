"""A gate's result for a terminal, and as JSON."""

from evalapp.gate import wording
from evalapp.gate.checks import Check, RowScore
from evalapp.gate.gating import Decision


def as_text(decision: Decision) -> str:
    lines = []

    def say(text: str, indent: str = "") -> None:
        # A line break in a user's text could start a line that a CI system obeys as a command.
        printable = "".join(char if char.isprintable() else " " for char in text)
        lines.append(indent + printable.rstrip())

    for warning in decision.warnings:
        say(f"Warning: {warning}")
    for check in decision.checks:
        say(f"{'PASS' if check.passed else 'FAIL'}  {check.rule.in_brief}  {check.pin}")
        say(f"{check.sentence} {wording.describe_unscored(check)}", "      ")
        for kind, name, words in wording.troubled_rows(check):
            say(f"{kind}: {name}, {words}", "      ")
    say(decision.headline)
    return "\n".join(lines)


def as_json(decision: Decision) -> dict[str, object]:
    return {
        "passed": decision.passed,
        "finding": decision.headline,
        "rows": len(decision.rows),
        "requirements": [_check_as_json(check) for check in decision.checks],
        "warnings": decision.warnings,
    }


def _check_as_json(check: Check) -> dict[str, object]:
    return {
        "rule": str(check.rule),
        "pin": check.pin or None,
        "passed": check.passed,
        "finding": check.sentence,
        "unscored_allowed": check.max_unscored,
        "missing": check.missing,
        "bad_answers": [_row_as_json(scored) for scored in check.bad_answers],
        "unscored": [_row_as_json(scored) for scored in check.unscored],
    }


def _row_as_json(scored: RowScore) -> dict[str, object]:
    return {
        "id": scored.row.id,
        "rag_version": scored.row.rag_version or None,
        "outcome": scored.outcome,
        "value": scored.value,
    }
