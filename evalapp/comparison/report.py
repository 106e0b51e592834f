"""The comparison as one JSON document."""

from dataclasses import asdict
from typing import Any

from evalapp.comparison.overview import Overview, PinResults, Result
from evalapp.judging.usage import by_framework

Json = dict[str, Any]


def report(overview: Overview) -> Json:
    frameworks = by_framework((one.pin, one.usage) for one in overview.pins)
    return {
        "dataset": overview.dataset.name,
        "oracle": overview.dataset.oracle_name,
        "rows": len(overview.rows),
        "excluded": overview.excluded,
        "disputed": overview.disputes,
        "faithfulness_range": overview.faithfulness_range(),
        "warnings": overview.warnings,
        "frameworks": {name: asdict(usage) for name, usage in frameworks.items()},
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
        "usage": asdict(results.usage),
        "compared_with": results.oracle,
        "vs_oracle": asdict(results.vs_oracle),
        "rows": [_row(result) for result in results.results],
    }


def _row(result: Result) -> Json:
    gold = result.gold
    return {
        "id": result.row.key,
        "rag_version": result.row.rag_version or None,
        "returned": result.returned,
        "value": result.value,
        "outcome": result.outcome,
        "oracle": result.oracle,
        "in_sample": result.row.in_sample,
        "gap": vars(result.gap),
        "gold": gold and {"value": gold.value, "outcome": gold.outcome, "stale": gold.is_stale},
        "tokens": {"input": result.input_tokens, "output": result.output_tokens},
    }
