"""The sheets of failures, of all scores, and of pins."""

import json

from openpyxl import Workbook

from evalapp.comparison.analysis.figures import PinFigures
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults, Result
from evalapp.comparison.report.board import Board
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet, Verdict
from evalapp.files.exports.workbook.rows import ID
from evalapp.files.formats.cell_text import as_returned
from evalapp.judging.models import Score
from evalapp.judging.outcomes import MEANING, Outcome, error_text
from labeling.annotation.labels.ledger import in_batches


def write(book: Workbook, selection: Selection, whole: Overview, boards: list[Board]) -> None:
    _failures(book, selection, whole)
    _scores(book, whole)
    _pins(book, whole, boards)


def _returned(result: Result) -> object:
    shown = as_returned(result.returned, result.value)
    return Verdict(shown, "bad") if isinstance(shown, str) else shown


def _failures(book: Workbook, selection: Selection, whole: Overview) -> None:
    columns = [("question", 40), ("pin", 24), ("returned", 11), ("outcome", 17), ("cause", 44)]
    columns += [("error", 60), (whole.dataset.oracle_name, 14)]
    sheet = Sheet(book, "Failures", [*ID, *columns], frozen=1)
    for of_pin in whole.pins:
        failed = {one.score_id: one for one in of_pin.every_result if not one.is_usable}
        for batch in in_batches(failed):
            scores = Score.objects.filter(pk__in=batch).order_by("row")
            for pk, question, error in scores.values_list(
                "pk", "row__question", "transcript__error"
            ):
                one = failed[pk]
                sheet.add(
                    Link(one.row.key, selection.url("score", pk)),
                    *(one.row.rag_version, question, of_pin.pin.name, _returned(one), one.outcome),
                    *(MEANING[Outcome(one.outcome)], error_text(one.outcome, error), one.oracle),
                )


def _scores(book: Workbook, whole: Overview) -> None:
    columns = [("pin", 11), ("spec", 30), ("judge", 16), ("value", 10), ("outcome", 17)]
    columns += [(whole.dataset.oracle_name, 14), ("gap", 10)]
    columns += [(f"of it, {part}", 13) for part in ("definition", "verdict", "extraction")]
    columns += [("tokens in", 10), ("tokens out", 10), ("cost", 10), ("cause", 50)]
    sheet = Sheet(book, "Scores", [*ID, *columns], frozen=1)
    for of_pin in whole.pins:
        pin = of_pin.pin
        for one in of_pin.every_result:
            cause = None if one.is_usable else MEANING[Outcome(one.outcome)]
            if one.row.pk in of_pin.quoted:
                cause = "The pin's prompts quote this row, so it is in none of the pin's figures."
            sheet.add(
                *(one.row.key, one.row.rag_version, pin.short, pin.spec, pin.judge_label),
                *(_returned(one), one.outcome, one.oracle, one.error, *vars(one.gap).values()),
                *(one.input_tokens, one.output_tokens, one.cost),
                cause,
            )


def _pins(book: Workbook, whole: Overview, boards: list[Board]) -> None:
    columns = [("pin", 11), ("spec", 30), ("judge", 16), ("framework version", 13)]
    columns += [("scored", 10), ("mean", 9), ("no usable score", 22)]
    columns += [(f"rows compared with the {whole.dataset.oracle_name}", 20)]
    columns += [(name, 12) for name in ("bias", "MAE", "Pearson", "Spearman")]
    columns += [("tokens in", 11), ("tokens out", 11), ("cost", 10), ("definition", 90)]
    columns += [("AUC", 9), ("better", 9), ("compared with", 20), ("rows in its prompts", 12)]
    sheet = Sheet(book, "Pins", columns, frozen=1)
    figures = {line.pin.pk: line.figures for board in boards for line in board.lines}
    for of_pin in whole.pins:
        sheet.add(*_pin(of_pin, figures[of_pin.pin.pk]))


def _pin(one: PinResults, figures: PinFigures) -> tuple[object, ...]:
    pin, versus = one.pin, figures.accuracy.bare
    failures = (
        f"{n} {outcome}" for outcome, n in one.outcomes.items() if outcome != Outcome.SCORED
    )
    return (
        *(pin.short, pin.spec, pin.judge_label, pin.framework_version),
        *(figures.scored, figures.mean.value, "\n".join(failures)),
        *(versus.n, versus.bias, versus.mae, versus.pearson, versus.spearman),
        *(one.tokens["input"], one.tokens["output"], one.cost),
        json.dumps(pin.definition, ensure_ascii=False, sort_keys=True),
        versus.auc,
        figures.better.value,
        one.oracle,
        figures.in_prompts,
    )
