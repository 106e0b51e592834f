"""Renders the report as one JSON document."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from math import isnan

import numpy as np

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.tables.columns import UNKNOWN_TOKENS
from evalapp.comparison.analysis.tables.compared import Compared, ComparedPin
from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.loading.grid import OUTCOMES, RETURNED, UNSCORED
from evalapp.comparison.report.board import Line
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.document import Report
from evalapp.judging.pins.prompts import spec_with_own_number
from evalapp.judging.scores.usage import by_framework
from evalapp.judging.scores.used_pins import spec_in
from evalapp.stats.figure import Floats, Ints, only
from labeling.text.storable import Json


def report(
    compared: Compared,
    analysis: Analysis,
    threshold: float | None = None,
    *,
    with_rows: bool = True,
) -> Json:
    """The analysis must be that of these tables."""
    dataset = compared.dataset
    document = Report(dataset, analysis, threshold)
    frameworks = by_framework((of_pin.pin, of_pin.usage) for of_pin in compared.pins)
    return {
        "dataset": dataset.name,
        "oracle": dataset.oracle_name,
        "rows": analysis.figures.rows,
        "excluded": analysis.figures.excluded,
        "disputed": analysis.figures.disputes,
        "faithfulness_range": compared.faithfulness_range(),
        "warnings": document.warnings,
        "frameworks": {name: asdict(usage) for name, usage in frameworks.items()},
        "aligning": document.search_costs and asdict(document.search_costs),
        "oracles": [_oracle(decision) for decision in document.decisions],
        "pipeline": [asdict(source) for source in analysis.figures.pipeline],
        "controls": [asdict(response) for response in document.responses],
        "hidden_pins": [
            {"pin": pin.short, "spec": spec_with_own_number(dataset, pin)}
            for pin in compared.hidden_pins
        ],
        "pins": [
            _pin(compared, of_pin, document.lines[of_pin.pin.pk], with_rows)
            for of_pin in compared.pins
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


def _pin(compared: Compared, of_pin: ComparedPin, line: Line, with_rows: bool) -> Json:
    pin, scores = of_pin.pin, of_pin.every_score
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
        "outcomes": dict(Counter(_names(OUTCOMES, scores.outcome))),
        "mean": line.figures.mean.value,
        "tokens": {"input": _total(scores.input_tokens), "output": _total(scores.output_tokens)},
        "cost": of_pin.cost,
        "usage": asdict(of_pin.usage),
        "compared_with": of_pin.oracle,
        "better": line.direction,
        "in_prompts": int(scores.is_quoted.sum()),
        "on_other_sources": int(scores.is_on_other_sources.sum()),
        "vs_oracle": asdict(line.figures.accuracy.values_only),
        "figures": asdict(line.figures),
        "at_threshold": at_threshold,
        "calibration": calibration_json(line),
        "reviews": line.figures.reviews,
    }
    if with_rows:
        entry["rows"] = _rows(compared, of_pin)
    return entry


def _rows(compared: Compared, of_pin: ComparedPin) -> list[Json]:
    scores = of_pin.every_score
    places = compared.places(scores.row)
    oracles = only(~scores.is_on_other_sources, compared.of_oracle(of_pin.oracle)[places])
    keys_of = cache(lambda causes: Cause(causes).keys)
    golds = _objects(
        value=_numbers(scores.gold_number),
        outcome=_names(OUTCOMES, scores.gold_outcome),
        stale=scores.has_stale_gold.tolist(),
    )
    return _objects(
        id=compared.rows.key[places].tolist(),
        rag_version=[name or None for name in compared.rows.rag_version[places]],
        returned=_names(RETURNED, scores.returned),
        value=_numbers(scores.number),
        outcome=_names(OUTCOMES, scores.outcome),
        oracle=_numbers(oracles),
        in_sample=compared.in_sample[places].tolist(),
        in_prompts=scores.is_quoted.tolist(),
        gap=_objects(
            definition=_numbers(scores.definition),
            verdict=_numbers(scores.verdict),
            extraction=_numbers(scores.extraction),
        ),
        causes=list(map(keys_of, scores.causes.tolist())),
        gold=[gold if gold["outcome"] else None for gold in golds],
        tokens=_objects(input=_counts(scores.input_tokens), output=_counts(scores.output_tokens)),
    )


def _objects(**columns: Sequence[object]) -> list[Json]:
    """An object for each place in the columns, with their names as its keys."""
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def _numbers(values: Floats) -> list[float | None]:
    return [None if isnan(value) else value for value in values.tolist()]


def _names(names: list[str], indexes: Ints) -> list[str | None]:
    plain = list(map(str, names))
    return [None if index == UNSCORED else plain[index] for index in indexes.tolist()]


def _counts(tokens: Ints) -> list[int | None]:
    return [None if count == UNKNOWN_TOKENS else count for count in tokens.tolist()]


def _total(tokens: Ints) -> int | None:
    return None if np.any(tokens == UNKNOWN_TOKENS) else sum(tokens.tolist())
