"""The sheets of rows and of claims."""

from collections import defaultdict

from openpyxl import Workbook

from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import Result
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet, Verdict
from evalapp.files.formats.cell_text import if_usable
from evalapp.files.rows import own_tables
from labeling.annotation.labels.ledger import Ledger, each, in_batches
from labeling.annotation.leading.history import subject_of
from labeling.annotation.models import Label
from labeling.oracle.steps import Step

ID = [("id", 20), ("RAG version", 13)]
_MOST_COLUMNS = 60  # of annotators. The column `labels` names them all


def write(book: Workbook, selection: Selection, whole: Overview) -> None:
    dataset = whole.dataset
    oracles = own_tables.oracle_columns(dataset, (row.oracles for row in whole.rows.values()))
    texts = [("question", 40), ("answer", 50), ("chunks", 70), ("reference", 40), ("tags", 20)]
    figures = [(name, 18) for name in oracles.values()]
    figures += [(own_tables.pin_column(one.pin), 24) for one in whole.pins]
    rows = Sheet(book, "Rows", [*ID, *texts, ("state", 14), *figures], lines=8, frozen=1)
    people = _annotators(selection)
    columns = [("step", 14), ("claim", 55), (f"verdict ({dataset.oracle_name})", 18)]
    columns += [("labels", 30), ("evidence", 55), ("notes", 30)]
    columns += [(f"by {selection.name(name)}", 15) for name in people]
    claims = Sheet(book, "Claims", [*ID, *columns], frozen=1)
    results = [{result.row.pk: result for result in one.every_result} for one in whole.pins]
    for ledger in each(dataset, selection.row_ids):
        row, state = ledger.row, ledger.state
        rows.add(
            Link(row.key, selection.url("compare_row" if whole.pins else "row", row.pk)),
            *(row.rag_version, row.question, row.answer),
            *(own_tables.numbered(row.contexts), row.reference, own_tables.tag_lines(row.tags)),
            own_tables.state_of(state.stage, state.exclusion),
            *(None if state.exclusion else state.oracles.get(oracle) for oracle in oracles),
            *(score_cell(of_pin.get(row.pk)) for of_pin in results),
        )
        _claims(claims, selection, ledger, people)


def score_cell(result: Result | None) -> object:
    shown = result and if_usable(result.returned, result.value, result.outcome)
    return Verdict(shown, "bad") if isinstance(shown, str) else shown


def _annotators(selection: Selection) -> list[str]:
    """In the order of their first labels, which says nothing of their names."""
    found: dict[str, None] = {}
    for batch in in_batches(selection.row_ids):
        labels = Label.objects.filter(row__in=batch, is_decision=False).order_by("pk")
        counted = labels if selection.dataset.model_labelled else labels.filter(source="human")
        found |= dict.fromkeys(counted.values_list("annotator", flat=True))
    return list(found)[:_MOST_COLUMNS]


def _claims(sheet: Sheet, selection: Selection, ledger: Ledger, people: list[str]) -> None:
    labelled = {Step.SUPPORT, *(label.step for label in ledger.history)}
    for step in (step for step in ledger.possible_steps() if step in labelled):
        for item in ledger.items(step):
            given, tally = ledger.counted(item), ledger.tally(item)
            labels = [*given, *filter(None, [ledger.decision(item)])]
            if not labels and step != Step.SUPPORT:
                continue
            verdicts = {label.annotator: Verdict(label.verdict) for label in given}
            sheet.add(
                *(ledger.row.key, ledger.row.rag_version, step.value, subject_of(ledger, item)),
                Verdict(tally.verdict or ("disputed" if tally.disputed else "needs labels")),
                "\n".join(_label(selection, label) for label in labels),
                _evidence(selection, labels),
                "\n".join(
                    f"{selection.name(one.annotator)}: {one.note}" for one in labels if one.note
                ),
                *map(verdicts.get, people),
            )


def _label(selection: Selection, label: Label) -> str:
    marks = "".join(f" ({mark})" for mark in label.marks)
    return f"{selection.name(label.annotator)}: {label.verdict}{marks}"


def _evidence(selection: Selection, labels: list[Label]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for label in labels:
        if found := label.evidence:
            names[f"[{found['chunk'] + 1}] {found['text']}"].append(selection.name(label.annotator))
    return "\n".join(f"{passage} ({', '.join(by)})" for passage, by in names.items())
