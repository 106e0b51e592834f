"""What a reader of a trend must not miss, in words, and the trend as a JSON document."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import compress
from typing import Any

from evalapp.comparison.report.cautions import LOCAL_JUDGE
from evalapp.comparison.report.wording import counted, told
from evalapp.filters import percent
from evalapp.production.sampling.daily_runs import standstill
from evalapp.production.sampling.form import rule_of
from evalapp.production.trend.figures import Group, Trend
from evalapp.production.trend.sample import Scores
from evalapp.stats.figure import rate_difference


def failures(scores: Scores) -> list[tuple[str, int]]:
    return Counter(compress(scores.outcomes, scores.failed)).most_common()


def findings(found: Trend) -> Iterator[str]:
    if (rule := rule_of(found.window.dataset)) and (cause := standstill(rule)):
        yield cause
    old, new = found.versions[-2:] if len(found.versions) > 1 else (None, None)
    if old and new and rate_difference(new.answered, old.answered).sign < 0:
        yield (
            f"{_version(new)} answers {percent(new.answered.value)} of the questions, and "
            f"{_version(old)} {percent(old.answered.value)}. Declining can lift a mean."
        )
    for line, scores in enumerate(found.sample.pins):
        name, cell, agreement = scores.pin.name, found.whole.cells[line], found.agreements[line]
        change, direction = new.cells[line].change if new else None, agreement.reading.direction
        if old and new and change and change.sign == -direction.sign:
            side = "below" if change.is_below() else "above"
            yield f"By {name}, {_version(new)} is {side} {_version(old)}: {told(change, 'signed')}."
        if agreement.drift.sign:
            yield (
                f"The bias of {name} has moved by {told(agreement.drift, 'signed')} since the "
                "earlier labels. Its threshold may no longer hold."
            )
        if agreement.in_prompts:
            yield (
                f"The prompts of {name} quote {counted(agreement.in_prompts, 'labelled row')}. "
                "Its figures against the labels leave those rows out."
            )
        if cell.unscored:
            yield (
                f"{name} has not scored {cell.unscored:,} of the {found.whole.sampled:,} sampled "
                "traces. Its means stand for the others alone."
            )
    if any(scores.pin.is_local for scores in found.sample.pins):
        yield LOCAL_JUDGE


def _version(group: Group) -> str:
    return f"RAG version {group.name}" if group.name else "the traces without a version"


def as_document(found: Trend) -> dict[str, Any]:
    window, pins = found.window, [scores.pin for scores in found.sample.pins]

    def of(group: Group) -> dict[str, Any]:
        cells = {pin.short: asdict(cell) for pin, cell in zip(pins, group.cells, strict=True)}
        counts = {"name": group.name, "traces": group.traces, "sampled": group.sampled}
        return counts | {"answered": asdict(group.answered), "pins": cells}

    return {
        "dataset": window.dataset.name,
        "model_labelled": window.dataset.model_labelled,
        "since": str(window.since),
        "until": str(window.until),
        "period": window.unit,
        "findings": list(findings(found)),
        "pins": [
            {"pin": pin.short, "spec": pin.spec, "judge": pin.present_judge}
            | {"failures": dict(failures(scores))}
            | {"vs_oracle": asdict(labels.recent), "vs_earlier_oracle": asdict(labels.earlier)}
            for pin, scores, labels in zip(pins, found.sample.pins, found.agreements, strict=True)
        ],
        "all": of(found.whole),
        "periods": list(map(of, found.periods)),
        "rag_versions": list(map(of, found.versions)),
        "slices": list(map(of, found.slices)),
    }
