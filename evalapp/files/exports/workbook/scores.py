"""Writes the sheets Failures, Scores and Pins."""

import json

from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import Result
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.measures import NAMES
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Cost, Link, Sheet, Verdict
from evalapp.files.exports.workbook.rows import ID_COLUMNS, missing_fields_in
from evalapp.files.exports.xlsx import Workbook
from evalapp.files.formats.cell_text import as_returned
from evalapp.judging.models import Score
from evalapp.judging.outcomes import Outcome, error_text
from evalapp.judging.pins.prompts import spec_with_own_number
from evalapp.judging.scores.missing import fields_named_in, meaning_of
from labeling.annotation.labels.ledger import in_batches


def write(book: Workbook, selection: Selection, overview: Overview, report: Report) -> None:
    _write_failures(book, selection, overview)
    _write_scores(book, overview)
    _write_pins(book, overview, report)


def _returned_cell(result: Result) -> object:
    shown = as_returned(result.returned, result.value)
    return Verdict(shown, "bad") if isinstance(shown, str) else shown


def _write_failures(book: Workbook, selection: Selection, overview: Overview) -> None:
    columns = [*ID_COLUMNS, ("question", 40), ("pin", 24), ("returned", 11), ("outcome", 17)]
    columns += [("cause", 44), ("error", 60), (overview.dataset.oracle_name, 14)]
    sheet = Sheet(book, "Failures", columns, frozen=1)
    for of_pin in overview.pins:
        failed = {result.score_id: result for result in of_pin.every_result if not result.is_usable}
        for batch in in_batches(failed):
            scores = Score.objects.filter(pk__in=batch).order_by("row")
            listed = scores.values_list("pk", "row__question", "transcript__error")
            for score_id, question, error in listed:
                result = failed[score_id]
                sheet.add(
                    Link(result.row.key, selection.url("score", score_id)),
                    result.row.rag_version,
                    question,
                    of_pin.pin.name,
                    _returned_cell(result),
                    result.outcome,
                    meaning_of(result.outcome, fields_named_in(error)),
                    error_text(result.outcome, error),
                    result.oracle,
                )


def _write_scores(book: Workbook, overview: Overview) -> None:
    columns = [*ID_COLUMNS, ("pin", 11), ("spec", 30), ("judge", 16), ("value", 10)]
    columns += [("outcome", 17), (overview.dataset.oracle_name, 14), ("gap", 10)]
    columns += [(f"of it, {part}", 13) for part in ("definition", "verdict", "extraction")]
    columns += [("tokens in", 10), ("tokens out", 10), ("cost", 15), ("cause", 50)]
    sheet = Sheet(book, "Scores", columns, frozen=1)
    missing = missing_fields_in(overview)
    for of_pin in overview.pins:
        pin = of_pin.pin
        spec = spec_with_own_number(overview.dataset, pin)
        for result in of_pin.every_result:
            cause = None
            if not result.is_usable:
                cause = meaning_of(result.outcome, missing.get(result.score_id, []))
            if result.row.pk in of_pin.quoted:
                cause = "The pin's prompts quote this row, so it is in none of the pin's figures."
            if result.row.pk in of_pin.on_other_sources:
                cause = "People read other sources here, so it is in none of the pin's figures."
            sheet.add(
                result.row.key,
                result.row.rag_version,
                pin.short,
                spec,
                pin.judge_label,
                _returned_cell(result),
                result.outcome,
                result.oracle,
                result.error,
                *vars(result.gap).values(),
                result.input_tokens,
                result.output_tokens,
                Cost(result.cost),
                cause,
            )


def _write_pins(book: Workbook, overview: Overview, report: Report) -> None:
    columns = [("pin", 11), ("spec", 30), ("judge", 16), ("framework version", 13)]
    columns += [("scored", 10), (NAMES["mean"].on_pins_sheet, 9), ("no usable score", 22)]
    columns += [(f"rows compared with the {overview.dataset.oracle_name}", 20)]
    columns += [(NAMES[key].on_pins_sheet, 12) for key in ("bias", "mae", "pearson", "spearman")]
    columns += [("tokens in", 11), ("tokens out", 11), ("cost", 15), ("definition", 90)]
    columns += [(NAMES["auc"].on_pins_sheet, 9), ("better", 9), ("compared with", 20)]
    columns += [("rows in its prompts", 12)]
    sheet = Sheet(book, "Pins", columns, frozen=1)
    for of_pin in overview.pins:
        pin = of_pin.pin
        figures = report.lines[pin.pk].figures
        accuracy = figures.accuracy
        outcomes = of_pin.outcomes.items()
        sheet.add(
            pin.short,
            spec_with_own_number(overview.dataset, pin),
            pin.judge_label,
            pin.framework_version,
            figures.scored,
            figures.mean.value,
            "\n".join(f"{n} {outcome}" for outcome, n in outcomes if outcome != Outcome.SCORED),
            accuracy.bias.n,
            accuracy.bias.value,
            accuracy.mae.value,
            accuracy.pearson.value,
            accuracy.spearman.value,
            of_pin.tokens["input"],
            of_pin.tokens["output"],
            Cost(of_pin.cost),
            json.dumps(pin.definition, ensure_ascii=False, sort_keys=True),
            accuracy.auc.value,
            figures.better.value,
            of_pin.oracle,
            figures.in_prompts,
        )
