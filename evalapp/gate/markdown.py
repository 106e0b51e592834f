"""A gate's result for a pull request. Users' text goes in code spans, where nothing is markup."""

import re

from evalapp.gate import wording
from evalapp.gate.gating import Decision


def as_markdown(decision: Decision) -> str:
    mark = "✅ Passed" if decision.passed else "❌ Failed"
    lines = [f"### {mark}: evalapp gate on {_as_code(decision.name)}", ""]
    lines += [_escape(decision.headline), ""]
    for warning in decision.warnings:
        lines += [f"> ⚠️ {_escape(warning)}", ""]
    if decision.checks:
        lines += ["| Result | Requirement | Pin | Found |", "|---|---|---|---|"]
    for check in decision.checks:
        finding = _escape(f"{check.sentence} {wording.describe_unscored(check)}")
        result = "✅ pass" if check.passed else "❌ fail"
        lines.append(f"| {result} | {_as_code(check.rule.in_brief)} | {check.pin} | {finding} |")
    for check in decision.checks:
        if rows := wording.troubled_rows(check):
            lines += ["", f"#### {_as_code(check.rule.in_brief)}", ""]
            lines += ["| Trouble | Row | |", "|---|---|---|"]
            for kind, name, words in rows:
                lines.append(f"| {kind} | {_as_code(name)} | {_escape(words)} |")
    return "\n".join(lines) + "\n"


def _as_code(text: str) -> str:
    plain = " ".join(text.split())[:200].replace("`", "'").replace("\\|", "\\ |")
    return "`" + plain.replace("|", "\\|") + "`"


def _escape(sentence: str) -> str:
    """Our own words may quote a tag or a provider. A word that could be markup becomes code."""
    harmless = re.compile(r"[(+−]*(?:[^\W_]|[-',%]|(?<=\d)\.(?=\d))*[).,:;]*")
    words = (word if harmless.fullmatch(word) else _as_code(word) for word in sentence.split())
    return " ".join(words)
