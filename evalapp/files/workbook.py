"""Writes a dataset as a workbook of rows, claims, scores and pins."""

import json
from typing import IO

from openpyxl import Workbook

from evalapp.comparison.overview import Overview, PinResults, Result, overview
from evalapp.files.sheets import Sheet
from evalapp.judging.outcomes import MEANING, Outcome, Returned
from labeling.annotation.history import subject_of
from labeling.annotation.ledger import Ledger, each
from labeling.annotation.models import Label, Stage
from labeling.datasets.access import row_ids_of_version
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, oracle_title
from labeling.oracle.steps import Step

_ID = [("id", 20), ("RAG version", 13)]


def write(dataset: Dataset, rag_version: str | None, out: IO[bytes]) -> None:
    whole = overview(dataset, rag_version)
    book = Workbook(write_only=True)
    _rows_and_claims(book, whole, row_ids_of_version(dataset, rag_version))
    _scores(book, whole)
    _pins(book, whole)
    book.save(out)


def _rows_and_claims(book: Workbook, whole: Overview, row_ids: list[int]) -> None:
    name = whole.dataset.oracle_name
    found = {oracle for row in whole.rows.values() for oracle in row.oracles}
    oracles = sorted(found | {Oracle.FAITHFULNESS.value})
    texts = [("question", 40), ("answer", 50), ("chunks", 70), ("reference", 40), ("tags", 20)]
    figures = [(f"{name}: {oracle_title(oracle).lower()}", 18) for oracle in oracles]
    figures += [(f"{one.pin.spec} ({one.pin.short})", 24) for one in whole.pins]
    rows = Sheet(book, "Rows", [*_ID, *texts, ("state", 14), *figures])
    claims = Sheet(
        book,
        "Claims",
        [
            *_ID,
            ("step", 14),
            ("claim", 55),
            (f"verdict ({name})", 18),
            ("labels", 30),
            ("evidence", 55),
        ],
    )
    results = [{result.row.pk: result for result in one.results} for one in whole.pins]
    for ledger in each(whole.dataset, row_ids):
        row, state = ledger.row, ledger.state
        rows.add(
            *(row.key, row.rag_version, row.question, row.answer),
            "\n\n".join(f"[{rank}] {chunk}" for rank, chunk in enumerate(row.contexts, 1)),
            row.reference,
            "\n".join(row.tag_list),
            f"Excluded: {state.exclusion}" if state.exclusion else Stage(state.stage).label,
            *(None if state.exclusion else state.oracles.get(oracle) for oracle in oracles),
            *(_usable(of_pin.get(row.pk)) for of_pin in results),
        )
        _claims(claims, ledger)


def _usable(result: Result | None) -> float | str | None:
    """A number only if it may enter a mean, since someone will average the column."""
    if result is None or result.is_usable:
        return result and result.value
    return f"{_returned(result)} ({result.outcome})"


def _returned(result: Result) -> float | str | None:
    if result.returned == Returned.NUMBER:
        return result.value
    return "NaN" if result.returned == Returned.NAN else "error"


def _claims(sheet: Sheet, ledger: Ledger) -> None:
    for item in (item for step in ledger.possible_steps() for item in ledger.items(step)):
        labels = list(filter(None, (*ledger.counted(item), ledger.decision(item))))
        if not labels and item.step != Step.SUPPORT:
            continue
        tally = ledger.tally(item)
        passages = (label.evidence for label in labels if label.evidence)
        sheet.add(
            *(ledger.row.key, ledger.row.rag_version, item.step.value),
            subject_of(ledger, item),
            tally.verdict or ("disputed" if tally.disputed else "needs labels"),
            "\n".join(map(_label, labels)),
            "\n".join(dict.fromkeys(f"[{one['chunk'] + 1}] {one['text']}" for one in passages)),
        )


def _label(label: Label) -> str:
    return f"{label.annotator}: {label.verdict}" + "".join(f" ({mark})" for mark in label.marks)


def _scores(book: Workbook, whole: Overview) -> None:
    columns = [("pin", 11), ("spec", 30), ("judge", 16), ("value", 10), ("outcome", 17)]
    columns += [(whole.dataset.oracle_name, 14), ("gap", 10)]
    columns += [(f"of it, {part}", 12) for part in ("definition", "verdict", "extraction")]
    columns += [("tokens in", 10), ("tokens out", 10), ("cost", 10), ("cause", 50)]
    sheet = Sheet(book, "Scores", [*_ID, *columns])
    for of_pin in whole.pins:
        pin = of_pin.pin
        for one in of_pin.results:
            sheet.add(
                *(one.row.key, one.row.rag_version, pin.short, pin.spec, pin.judge),
                *(_returned(one), one.outcome, one.oracle, one.error, *vars(one.gap).values()),
                *(one.input_tokens, one.output_tokens, one.cost),
                None if one.is_usable else MEANING[Outcome(one.outcome)],
            )


def _pins(book: Workbook, whole: Overview) -> None:
    columns = [("pin", 11), ("spec", 30), ("judge", 16), ("framework version", 12)]
    columns += [("scored", 9), ("mean", 9), ("no usable score", 22)]
    columns += [(f"rows compared with the {whole.dataset.oracle_name}", 20)]
    columns += [(name, 10) for name in ("bias", "MAE", "Pearson", "Spearman")]
    columns += [("tokens in", 11), ("tokens out", 11), ("cost", 10), ("definition", 90)]
    sheet = Sheet(book, "Pins", columns)
    for one in whole.pins:
        sheet.add(*_pin(one))


def _pin(one: PinResults) -> tuple[object, ...]:
    pin, versus = one.pin, one.vs_oracle
    failures = (
        f"{n} {outcome}" for outcome, n in one.outcomes.items() if outcome != Outcome.SCORED
    )
    return (
        *(pin.short, pin.spec, pin.judge, pin.framework_version),
        *(len(one.values), one.mean, "\n".join(failures)),
        *(versus.n, versus.bias, versus.mae, versus.pearson, versus.spearman),
        *(one.tokens["input"], one.tokens["output"], one.cost),
        json.dumps(pin.definition, ensure_ascii=False, sort_keys=True),
    )
