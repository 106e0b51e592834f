"""JUnit XML, with a case for each row. A bad answer is a failure, and a failed judge an error."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalapp.files.formats.cell_text import fit_to_cell
from evalapp.gate import wording
from evalapp.gate.gating import Decision
from evalapp.gate.rules import On

_KINDS = {"failure": "failures", "error": "errors", "skipped": "skipped"}  # the worst first
Marks = dict[str, list[str]]  # messages, by kind


def as_junit(decision: Decision) -> str:
    cases = _row_cases(decision) + _other_cases(decision)
    root = Element("testsuites")
    suite_name = fit_to_cell(f"evalapp gate {decision.name}")
    suite = SubElement(root, "testsuite", name=suite_name, tests=str(len(cases)))
    for name, marks in cases:
        case = SubElement(
            suite, "testcase", classname=fit_to_cell(decision.name), name=fit_to_cell(name)
        )
        if kinds := [kind for kind in _KINDS if marks.get(kind)]:
            messages = [message for kind in kinds for message in marks[kind]]
            mark = SubElement(case, kinds[0], message=fit_to_cell(messages[0]))
            mark.text = fit_to_cell("\n".join(messages))
    for kind, attribute in _KINDS.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{kind}"))))
    sentences = [f"{check.rule.in_brief}: {check.sentence}" for check in decision.checks]
    SubElement(suite, "system-out").text = fit_to_cell("\n".join([decision.headline, *sentences]))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _row_cases(decision: Decision) -> list[tuple[str, Marks]]:
    """A trouble that the rule allows is marked as skipped, so that it does not fail the suite."""
    by_row: dict[int, Marks] = defaultdict(lambda: defaultdict(list))
    for check in decision.checks:
        if not check.is_met or check.rule.on == On.ROWS:
            for scored in check.bad_answers:
                message = f"{check.rule.in_brief}: {wording.describe_bad_answer(check, scored)}"
                by_row[scored.row.pk]["skipped" if check.is_met else "failure"].append(message)
        for scored in check.unscored:
            kind = "failure" if scored.is_no_answer else "error"
            message = f"{check.rule.in_brief}: {wording.describe_failure(scored)}"
            by_row[scored.row.pk]["skipped" if check.has_enough_scores else kind].append(message)
    return [(row.name, by_row[row.pk]) for row in decision.rows]


def _other_cases(decision: Decision) -> list[tuple[str, Marks]]:
    """Cases for the troubles that no row would show."""
    cases = [("gate", {"error": decision.stops})] if decision.stops else []
    for check in decision.checks:
        kind = "skipped" if check.has_enough_scores else "error"
        cases += [
            (name, {kind: [f"{check.rule.in_brief}: {wording.MISSING}"]}) for name in check.missing
        ]
        if not check.passed and not check.bad_answers and check.has_enough_scores:
            cases.append((check.rule.in_brief, {"error": [check.sentence]}))
    return cases
