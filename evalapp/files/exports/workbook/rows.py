"""Writes the sheets Rows and Claims."""

from collections import defaultdict

from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import Result
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet, Verdict
from evalapp.files.exports.xlsx import Workbook
from evalapp.files.formats.cell_text import if_usable
from evalapp.files.rows import own_tables
from evalapp.filters import tone_of
from evalapp.judging.scores.missing import lack_in_words, missing_fields_by_score
from labeling.annotation.labels.ledger import Item, Ledger, in_batches, load_each
from labeling.annotation.leading.history import subject_of
from labeling.annotation.models import Label, Source
from labeling.oracle.formulas import median_mark
from labeling.oracle.kinds import write_kinds
from labeling.oracle.steps import Step, StepSpec

ID_COLUMNS = [("id", 20), ("RAG version", 13)]  # each a heading and a width
_MAX_ANNOTATOR_COLUMNS = 60  # the column `labels` names every annotator, however many


def write(book: Workbook, selection: Selection, overview: Overview) -> None:
    dataset = overview.dataset
    oracles = own_tables.oracle_columns(dataset, (row.oracles for row in overview.rows.values()))
    columns = [*ID_COLUMNS, ("question", 40), ("answer", 50), ("chunks", 70), ("reference", 40)]
    columns += [("tags", 20), ("state", 14)]
    columns += [(name, 18) for name in oracles.values()]
    columns += [(own_tables.pin_column(of_pin.pin), 24) for of_pin in overview.pins]
    of_turns = own_tables.conversation_columns(dataset)
    columns += [(name, 30) for name in of_turns]
    rows = Sheet(book, "Rows", columns, max_lines=8, frozen=1)
    annotators = _annotators(selection)
    columns = [*ID_COLUMNS, ("step", 14), ("claim", 55), (f"verdict ({dataset.oracle_name})", 18)]
    columns += [("labels", 30), ("evidence", 55), ("notes", 30)]
    columns += [(f"by {selection.name_to_show(name)}", 15) for name in annotators]
    if selection.has_kinds:
        columns.append((own_tables.KINDS_COLUMN, 24))
    claims = Sheet(book, "Claims", columns, frozen=1)
    results = [
        {result.row.pk: result for result in of_pin.every_result} for of_pin in overview.pins
    ]
    missing = missing_fields_in(overview)
    for ledger in load_each(dataset, selection.row_ids):
        row, state = ledger.row, ledger.state
        oracle_cells = [None if state.exclusion else state.oracles.get(key) for key in oracles]
        score_cells = [score_cell(by_row.get(row.pk), missing) for by_row in results]
        rows.add(
            Link(row.key, selection.url("compare_row" if overview.pins else "row", row.pk)),
            row.rag_version,
            row.question,
            row.answer,
            own_tables.numbered_chunks(row.contexts),
            row.reference,
            own_tables.tag_lines(row.tags),
            own_tables.state_of(state.stage, state.exclusion),
            *oracle_cells,
            *score_cells,
            *(own_tables.conversation_cells(row) if of_turns else ()),
        )
        _add_claims(claims, selection, ledger, annotators)


def missing_fields_in(overview: Overview) -> dict[int, list[str]]:
    results = (result for of_pin in overview.pins for result in of_pin.every_result)
    return missing_fields_by_score((result.score_id, result.outcome) for result in results)


def score_cell(result: Result | None, missing: dict[int, list[str]] | None = None) -> object:
    """`missing` has the fields that each score lacked, by its id."""
    if result is None:
        return None
    fields = (missing or {}).get(result.score_id, [])
    shown = if_usable(result.returned, result.value, result.outcome, lack_in_words(fields))
    return Verdict(shown, "bad") if isinstance(shown, str) else shown


def _annotators(selection: Selection) -> list[str]:
    """In the order of their first labels, which says nothing of their names."""
    names: dict[str, None] = {}
    for batch in in_batches(selection.row_ids):
        labels = Label.objects.filter(row__in=batch, is_decision=False).order_by("pk")
        counted = labels if selection.dataset.model_labelled else labels.filter(source=Source.HUMAN)
        names |= dict.fromkeys(counted.values_list("annotator", flat=True))
    return list(names)[:_MAX_ANNOTATOR_COLUMNS]


def _add_claims(sheet: Sheet, selection: Selection, ledger: Ledger, annotators: list[str]) -> None:
    labelled = {Step.SUPPORT, *(label.step for label in ledger.history)}
    catalogue = ledger.catalogue
    earlier_versions = filter(catalogue.is_superseded, catalogue.steps)
    for step in [*ledger.possible_steps(), *earlier_versions]:
        if step not in labelled:
            continue
        for item in ledger.items(step):
            labels = ledger.counted_with_decision(item)
            if not labels and step != Step.SUPPORT:
                continue
            step_spec = catalogue.steps[step]
            verdicts = {
                label.annotator: _verdict_cell(step_spec, label.verdict)
                for label in ledger.counted(item)
            }
            kinds = selection.kind_names.present_names(ledger.kinds(item))
            sheet.add(
                ledger.row.key,
                ledger.row.rag_version,
                str(step),
                subject_of(ledger, item),
                _verdict_cell(step_spec, _outcome(ledger, item)),
                "\n".join(_describe_label(selection, label) for label in labels),
                _describe_evidence(selection, labels),
                "\n".join(_describe_note(selection, label) for label in labels if label.note),
                *map(verdicts.get, annotators),
                *([write_kinds(kinds)] if selection.has_kinds else ()),
            )


def _outcome(ledger: Ledger, item: Item) -> str:
    if ledger.catalogue.is_superseded(item.step):
        return "replaced version"
    tally = ledger.tally(item)
    if tally.missing:
        return "needs labels"
    if ledger.catalogue.steps[item.step].is_scale:
        return f"{median_mark(tally):g}"
    return tally.verdict or "disputed"


def _verdict_cell(step_spec: StepSpec, verdict: str) -> Verdict:
    tone, _ = tone_of(verdict, step_spec)
    return Verdict(verdict, tone or "text")


def _describe_label(selection: Selection, label: Label) -> str:
    marks = "".join(f" ({mark})" for mark in label.marks)
    return f"{selection.name_to_show(label.annotator)}: {label.verdict}{marks}"


def _describe_note(selection: Selection, label: Label) -> str:
    return f"{selection.name_to_show(label.annotator)}: {label.note}"


def _describe_evidence(selection: Selection, labels: list[Label]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for label in labels:
        if label.evidence:
            passage = f"[{label.evidence['chunk'] + 1}] {label.evidence['text']}"
            names[passage].append(selection.name_to_show(label.annotator))
    return "\n".join(f"{passage} ({', '.join(by)})" for passage, by in names.items())
