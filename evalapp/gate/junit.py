"""JUnit XML, with a case for each row. A bad answer is a failure, and a failed judge an error."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalapp.files.formats.cell_text import fitted
from evalapp.gate import findings
from evalapp.gate.gating import Decision
from evalapp.gate.rules import On

_KINDS = {"failure": "failures", "error": "errors", "skipped": "skipped"}  # the worst first
Marks = dict[str, list[str]]  # messages, by kind


def as_junit(decision: Decision) -> str:
    by_row: dict[int, Marks] = defaultdict(lambda: defaultdict(list))
    whole: list[tuple[str, Marks]] = [("gate", {"error": decision.stops})] * bool(decision.stops)
    for check in decision.checks:
        for one in check.faulted:
            words = f"{check.rule}: {findings.of_bad_answer(check, one)}"
            # Within an allowance, it is on record and does not fail the suite.
            if not check.is_met or check.rule.on == On.ROWS:
                by_row[one.row.pk]["skipped" if check.is_met else "failure"].append(words)
        for one in check.unscored:
            kind = "skipped" if check.is_judged else "failure" if one.is_no_answer else "error"
            by_row[one.row.pk][kind].append(f"{check.rule}: {findings.of_failure(one)}")
        kind = "skipped" if check.is_judged else "error"
        whole += [(name, {kind: [f"{check.rule}: {findings.MISSING}"]}) for name in check.missing]
        if not check.passed and not check.faulted and check.is_judged:  # no row would show it
            whole.append((str(check.rule), {"error": [check.sentence]}))
    cases = [(row.name, by_row[row.pk]) for row in decision.rows] + whole
    suite = Element(
        "testsuite", name=fitted(f"evalapp gate {decision.name}"), tests=str(len(cases))
    )
    for name, marks in cases:
        case = SubElement(suite, "testcase", classname=fitted(decision.name), name=fitted(name))
        if worst := next(filter(marks.get, _KINDS), None):
            every = "\n".join(words for one in _KINDS for words in marks.get(one, ()))
            SubElement(case, worst, message=fitted(marks[worst][0])).text = fitted(every)
    for kind, attribute in _KINDS.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{kind}"))))
    sentences = (f"{one.rule}: {one.sentence}" for one in decision.checks)
    SubElement(suite, "system-out").text = fitted("\n".join((decision.headline, *sentences)))
    (root := Element("testsuites")).append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
