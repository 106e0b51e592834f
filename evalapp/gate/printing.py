"""A gate's result for a terminal, and as JSON."""

from evalapp.gate import findings
from evalapp.gate.checks import Check
from evalapp.gate.gating import Decision


def as_text(decision: Decision) -> str:
    lines = []

    def say(text: str, indent: str = "") -> None:
        # On one line: CI systems obey lines that begin in certain ways.
        lines.append(indent + "".join(one if one.isprintable() else " " for one in text).rstrip())

    for warning in decision.warnings:
        say(f"Warning: {warning}")
    for check in decision.checks:
        say(f"{'PASS' if check.passed else 'FAIL'}  {check.rule}  {check.pin}")
        say(f"{check.sentence} {findings.of_unscored(check)}", "      ")
        for kind, name, words in findings.listed(check):
            say(f"{kind}: {name}, {words}", "      ")
    say(decision.headline)
    return "\n".join(lines)


def as_json(decision: Decision) -> dict[str, object]:
    def of(check: Check) -> dict[str, object]:
        rows = {"bad_answers": check.faulted, "unscored": check.unscored}
        found: dict[str, object] = {
            "rule": str(check.rule),
            "pin": check.pin or None,
            "passed": check.passed,
        }
        found |= {"finding": check.sentence, "unscored_allowed": check.allowed}
        return {**found, "missing": check.missing} | {
            name: [
                {
                    "id": row.id,
                    "rag_version": row.rag_version or None,
                    "outcome": outcome,
                    "value": value,
                }
                for row, outcome, value in own
            ]
            for name, own in rows.items()
        }

    return {
        "passed": decision.passed,
        "finding": decision.headline,
        "rows": len(decision.rows),
        "requirements": [of(check) for check in decision.checks],
        "warnings": decision.warnings,
    }
