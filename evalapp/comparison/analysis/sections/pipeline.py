"""The first stage at which each row's pipeline fails, by the labels and by each framework."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.grid import codes_of
from evalapp.comparison.loading.oracles import own_oracle
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults
from evalapp.comparison.loading.source import RowFacts
from evalapp.stats.figure import Figure, Floats, Mask, known, rate
from evalapp.stats.tolerance import DECIMALS
from labeling.oracle.formulas import Oracle, rated
from labeling.oracle.steps import Step

LOW = 0.5  # recall, precision or correctness at or under it is a failure
STAGES = {
    "not_retrieved": "Not retrieved",
    "ranked_low": "Retrieved, but ranked low",
    "answered_wrongly": "Retrieved, and answered wrongly",
    "no_fault_found": "No fault found",
}
_TAKES = {"ranked_low": "it takes context precision", "answered_wrongly": "it takes faithfulness"}
_AS_RECALL = {"covered": 1.0, "partly_covered": 0.5, "not_covered": 0.0}
_AS_FAITHFULNESS = {"rightly_declined": 1.0, "wrongly_declined": 0.0}

Signals = dict[str, Floats]  # a value for each row


@dataclass(frozen=True)
class Source:
    key: str
    name: str
    pins: list[str]
    stages: dict[str, Figure]


def pipeline(whole: Overview) -> tuple[list[Source], dict[str, Mask]]:
    """And the rows of each source and stage. A source must say something of the retrieval."""
    has_chunks = np.array([whole.traits[pk].has_chunks for pk in whole.rows], bool)
    questions = codes_of([whole.traits[pk].question for pk in whole.rows])
    sources, members = [], dict[str, Mask]()
    for name, pins, signals in _sources(whole):
        if not (found := stages(signals, has_chunks)):
            continue
        key, judged = pins[0] if pins else "labels", np.logical_or.reduce(list(found.values()))
        figures = {
            one: rate(questions, found[one], judged)
            if one in found
            else Figure(None, 0, why=_TAKES[one])
            for one in STAGES
        }
        if "answered_wrongly" not in found:
            figures["no_fault_found"] = figures["answered_wrongly"]
        sources.append(Source(key, name, pins, figures))
        members |= {f"{key}.{stage}": inside for stage, inside in found.items()}
    return sources, members


def stages(given: Signals, has_chunks: Mask) -> dict[str, Mask]:
    signals = {kind: one.round(DECIMALS) for kind, one in given.items() if known(one).any()}
    recall, precision = signals.get(Oracle.CONTEXT_RECALL), signals.get(Oracle.CONTEXT_PRECISION)
    if recall is None and precision is not None:
        recall = np.sign(precision)  # one relevant chunk has to stand for "retrieved"
    if recall is None:
        return {}
    tests = {"not_retrieved": (recall, recall <= LOW)}
    if precision is not None:
        tests["ranked_low"] = precision, precision <= LOW
    if (answer := signals.get(Oracle.FAITHFULNESS)) is not None:
        is_incorrect = signals.get(Oracle.FACTUAL_CORRECTNESS, answer + 1) <= LOW
        tests["answered_wrongly"] = answer, (answer < 1) | is_incorrect
    elif (answer := signals.get(Oracle.FACTUAL_CORRECTNESS)) is not None:
        tests["answered_wrongly"] = answer, answer <= LOW
    # Only rows with every signal, or those that fail early would be counted more often.
    left, found = known(*(signal for signal, _ in tests.values())) & has_chunks, {}
    for stage, (_, fails) in tests.items():
        found[stage], left = left & fails, left & ~fails
    found["not_retrieved"] |= ~has_chunks & np.logical_or.reduce([*map(known, signals.values())])
    return found | {"no_fault_found": left}


def _sources(whole: Overview) -> Iterator[tuple[str, list[str], Signals]]:
    sample = [row for row in whole.rows.values() if row.in_sample]
    present = {oracle for row in sample for oracle in row.oracles}
    # Ratings stand in only for a kind of labels that no row has, so that the two are not pooled.
    by_ratings = {kind for kind in Oracle if kind not in present and rated(kind) in present}
    labelled = [
        _labelled(whole, row, by_ratings) if row.in_sample else {} for row in whole.rows.values()
    ]
    signals: Signals = {
        kind: np.array([row.get(kind) for row in labelled], float) for kind in Oracle
    }
    name = whole.dataset.oracle_name.capitalize()
    yield f"{name} and imported ratings" if by_ratings else name, [], signals
    # For each framework and judge, the pin of each kind that has the most usable scores.
    groups: dict[tuple[str, str], dict[str, PinResults]] = defaultdict(dict)
    for one in sorted(whole.pins, key=lambda one: -len(one.values)):
        if (kind := own_oracle(one.pin)) and kind != Oracle.RATING:
            framework = "Imported scores" if one.pin.is_external else one.pin.framework
            groups[framework, one.pin.judge_label].setdefault(kind, one)
    for (framework, judge), pins in sorted(groups.items()):
        shorts = [one.pin.short for one in pins.values()]
        signals = {kind: _scores(whole, one) for kind, one in pins.items()}
        yield f"{framework} ({judge})" if judge else framework, shorts, signals


def _labelled(
    whole: Overview, row: RowFacts, by_ratings: set[Oracle]
) -> dict[Oracle, float | None]:
    found = {kind: row.oracles.get(rated(kind) if kind in by_ratings else kind) for kind in Oracle}
    for step, kind, values in (
        (Step.COVERAGE, Oracle.CONTEXT_RECALL, _AS_RECALL),
        (Step.DECLINE, Oracle.FAITHFULNESS, _AS_FAITHFULNESS),
    ):
        if (verdict := whole.labels[row.pk].verdict_on_row(step)) in values:
            found[kind] = values[verdict]
    return found


def _scores(whole: Overview, of_pin: PinResults) -> Floats:
    usable = {one.row.pk: one.value for one in of_pin.results if one.is_usable}
    return of_pin.reading.direction.merits(np.array([usable.get(pk) for pk in whole.rows], float))
