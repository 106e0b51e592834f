"""Renders the report as one JSON document."""

from dataclasses import asdict

from evalapp.comparison.analysis.analysing import Analysis, analyse
from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults, Result
from evalapp.comparison.report.board import Line
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.document import Report
from evalapp.judging.pins.prompts import spec_with_own_number
from evalapp.judging.scores.usage import by_framework
from evalapp.judging.scores.used_pins import spec_in
from labeling.text.storable import Json


def report(
    overview: Overview,
    analysis: Analysis | None = None,
    threshold: float | None = None,
    *,
    with_rows: bool = True,
) -> Json:
    analysis = analysis or analyse(overview)
    document = Report(overview.dataset, analysis, threshold)
    frameworks = by_framework((results.pin, results.usage) for results in overview.pins)
    return {
        "dataset": overview.dataset.name,
        "oracle": overview.dataset.oracle_name,
        "rows": len(overview.rows),
        "excluded": overview.excluded,
        "disputed": overview.disputes,
        "faithfulness_range": overview.faithfulness_range(),
        "warnings": document.warnings,
        "frameworks": {name: asdict(usage) for name, usage in frameworks.items()},
        "aligning": overview.search_costs and asdict(overview.search_costs),
        "oracles": [_oracle(decision) for decision in document.decisions],
        "pipeline": [asdict(source) for source in analysis.figures.pipeline],
        "controls": [asdict(response) for response in document.responses],
        "hidden_pins": [
            {"pin": of_pin.pin.short, "spec": spec_with_own_number(overview.dataset, of_pin.pin)}
            for of_pin in overview.hidden_pins
        ],
        "pins": [
            _pin(results, document.lines[results.pin.pk], with_rows) for results in overview.pins
        ],
    }


def calibration_json(line: Line) -> Json | None:
    if (saved := line.calibration) is None:
        return None
    return {
        "threshold": saved.threshold,
        "error": saved.error or None,
        "tolerance": saved.tolerance,
        "figures": saved.figures,
        "author": saved.author,
        "time": saved.created.isoformat(),
        "stale": line.staleness or None,
    }


def decision_json(decision: Decision) -> Json:
    figures, line, signature = decision.figures, decision.line, decision.signature
    return {
        "state": figures.state,
        "pin": figures.pin,
        "spec": line and spec_in(line.board.dataset, line.pin),
        "threshold": figures.threshold,
        "bad_caught": asdict(figures.bad_caught),
        "good_blocked": asdict(figures.good_blocked),
        "labels_needed": figures.labels_needed,
        "gate": decision.gate,
        "headline": decision.headline,
        "next_step": decision.next_step.words,
        "cautions": decision.cautions,
        "aims": asdict(figures.aims),
        "failed": figures.failed,
        "not_judged": figures.not_judged,
        "untried": figures.untried,
        "pins": [asdict(contender) for contender in figures.contenders],
        "word_overlap": asdict(figures.word_overlap),
        "second_person": asdict(figures.second_person),
        "fingerprint": decision.fingerprint,
        "signed": signature
        and {
            "author": signature.author,
            "time": signature.created.isoformat(),
            "snapshot": signature.snapshot.name,
        },
    }


def _oracle(decision: Decision) -> Json:
    board = decision.board
    figures = asdict(board.figures) | {"pins": list(board.pins)}
    del figures["decision"]
    return {"decision": decision_json(decision), "finding": asdict(board.finding)} | figures


def _pin(results: PinResults, line: Line, with_rows: bool) -> Json:
    pin = results.pin
    at_threshold = asdict(line.errors) | {
        "status": line.status,
        "contradictions_passed": asdict(line.contradictions_passed),
    }
    entry: Json = {
        "pin": pin.short,
        "spec": spec_with_own_number(line.board.dataset, pin),
        "judge": pin.present_judge or None,
        "framework_version": pin.framework_version,
        "definition": pin.definition,
        "outcomes": dict(results.outcomes),
        "mean": line.figures.mean.value,
        "tokens": results.tokens,
        "cost": results.cost,
        "usage": asdict(results.usage),
        "compared_with": results.oracle,
        "better": line.direction,
        "in_prompts": len(results.quoted),
        "on_other_sources": len(results.on_other_sources),
        "vs_oracle": asdict(line.figures.accuracy.values_only),
        "figures": asdict(line.figures),
        "at_threshold": at_threshold,
        "calibration": calibration_json(line),
        "reviews": line.figures.reviews,
    }
    if with_rows:
        entry["rows"] = _rows(results, line)
    return entry


def _rows(results: PinResults, line: Line) -> list[Json]:
    grid = line.board.grid
    places = grid.places(result.row.pk for result in results.every_result)
    causes = grid.causes[line.number, places].tolist()
    return [
        _row(result, Cause(cause), in_prompts=result.row.pk in results.quoted)
        for result, cause in zip(results.every_result, causes, strict=True)
    ]


def _row(result: Result, causes: Cause, in_prompts: bool) -> Json:
    gold = result.gold
    return {
        "id": result.row.key,
        "rag_version": result.row.rag_version or None,
        "returned": result.returned,
        "value": result.value,
        "outcome": result.outcome,
        "oracle": result.oracle,
        "in_sample": result.row.in_sample,
        "in_prompts": in_prompts,
        "gap": vars(result.gap),
        "causes": causes.keys,
        "gold": gold and {"value": gold.value, "outcome": gold.outcome, "stale": gold.is_stale},
        "tokens": {"input": result.input_tokens, "output": result.output_tokens},
    }
