"""The comparison as one JSON document."""

from dataclasses import asdict
from typing import Any

from evalapp.comparison.overview import Overview, PinResults, Result

Json = dict[str, Any]


def report(overview: Overview) -> Json:
    return {
        "dataset": overview.dataset.name,
        "oracle": overview.dataset.oracle_name,
        "rows": len(overview.rows),
        "excluded": overview.excluded,
        "disputed": overview.disputes,
        "faithfulness_range": overview.faithfulness_range(),
        "pins": [_pin(results) for results in overview.pins],
    }


def _pin(results: PinResults) -> Json:
    pin = results.pin
    return {
        "pin": pin.short,
        "spec": pin.spec,
        "judge": pin.judge or None,
        "framework_version": pin.framework_version,
        "definition": pin.definition,
        "outcomes": dict(results.outcomes),
        "mean": results.mean,
        "tokens": results.tokens,
        "cost": results.cost,
        "compared_with": results.oracle,
        "vs_oracle": asdict(results.vs_oracle),
        "rows": [_row(result) for result in results.results],
    }


def _row(result: Result) -> Json:
    return {
        "id": result.row.key,
        "rag_version": result.row.rag_version or None,
        "returned": result.returned,
        "value": result.value,
        "outcome": result.outcome,
        "oracle": result.oracle,
        "in_sample": result.row.in_sample,
        "gap": vars(result.gap),
    }
