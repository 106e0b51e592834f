"""A gate's result for a pull request. Users' text goes in code spans, where nothing is markup."""

import re
from collections.abc import Iterator

from evalapp.gate import findings
from evalapp.gate.gating import Decision


def as_markdown(decision: Decision) -> str:
    return "\n".join(_lines(decision)) + "\n"


def _lines(decision: Decision) -> Iterator[str]:
    mark = "✅ Passed" if decision.passed else "❌ Failed"
    yield from (f"### {mark}: evalapp gate on {_code(decision.name)}", "")
    yield from (_text(decision.headline), "")
    for warning in decision.warnings:
        yield from (f"> ⚠️ {_text(warning)}", "")
    if decision.checks:
        yield from ("| Result | Requirement | Pin | Found |", "|---|---|---|---|")
    for check in decision.checks:
        found = _text(f"{check.sentence} {findings.of_unscored(check)}")
        result = "✅ pass" if check.passed else "❌ fail"
        yield f"| {result} | {_code(str(check.rule))} | {check.pin} | {found} |"
    for check in decision.checks:
        if rows := findings.listed(check):
            yield from ("", f"#### {_code(str(check.rule))}", "")
            yield from ("| Trouble | Row | |", "|---|---|---|")
            yield from (
                f"| {kind} | {_code(name)} | {_text(words)} |" for kind, name, words in rows
            )


def _code(text: str) -> str:
    plain = " ".join(text.split())[:200].replace("`", "'").replace("\\|", "\\ |")
    return "`" + plain.replace("|", "\\|") + "`"


def _text(sentence: str) -> str:
    """Our own words may quote a tag or a provider. A word that could be markup becomes code."""
    harmless = re.compile(r"[(+−]*(?:[^\W_]|[-',%]|(?<=\d)\.(?=\d))*[).,:;]*")
    return " ".join(word if harmless.fullmatch(word) else _code(word) for word in sentence.split())
