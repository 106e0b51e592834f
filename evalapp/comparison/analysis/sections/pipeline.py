"""The first stage at which each row's pipeline fails, by the labels and by each framework."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.groups import group_codes
from evalapp.comparison.loading.oracles import is_own_question, own_oracle
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults
from evalapp.comparison.loading.source import RowFacts
from evalapp.stats.figure import Figure, Floats, Mask, known, rate
from evalapp.stats.tolerance import DECIMALS
from labeling.oracle.formulas import Oracle, rated
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import Step

LOW = 0.5  # recall, precision or correctness at or under it is a failure
STAGES = {
    "not_retrieved": "Not retrieved",
    "ranked_low": "Retrieved, but ranked low",
    "answered_wrongly": "Retrieved, and answered wrongly",
    "no_fault_found": "No fault found",
}
_WHY_UNKNOWN = {
    "ranked_low": "it takes context precision",
    "answered_wrongly": "it takes faithfulness",
}
# These labels on a whole row stand in for its context recall and its faithfulness.
_AS_RECALL = {"covered": 1.0, "partly_covered": 0.5, "not_covered": 0.0}
_AS_FAITHFULNESS = {"rightly_declined": 1.0, "wrongly_declined": 0.0}

Signals = dict[str, Floats]  # for each kind of oracle, a value for each row


@dataclass(frozen=True)
class Source:
    """The labels, or the pins of one framework and judge, with the share of rows at each stage."""

    key: str
    name: str
    pins: list[str]
    stages: dict[str, Figure]


def diagnose_pipeline(overview: Overview) -> tuple[list[Source], dict[str, Mask]]:
    """The sources that say something of retrieval, and the rows of each source and stage."""
    has_chunks = np.array([overview.traits[pk].has_sources for pk in overview.rows], bool)
    questions = group_codes(overview.belongings)
    sources = []
    members: dict[str, Mask] = {}
    for name, pins, signals in [_from_labels(overview), *_from_pins(overview)]:
        rows_by_stage = sort_into_stages(signals, has_chunks)
        if not rows_by_stage:
            continue
        key = pins[0] if pins else "labels"
        judged = np.logical_or.reduce(list(rows_by_stage.values()))
        shares = {}
        for stage in STAGES:
            if stage in rows_by_stage:
                shares[stage] = rate(questions, rows_by_stage[stage], judged)
                members[f"{key}.{stage}"] = rows_by_stage[stage]
            else:
                shares[stage] = Figure(None, 0, why=_WHY_UNKNOWN[stage])
        if "answered_wrongly" not in rows_by_stage:
            shares["no_fault_found"] = shares["answered_wrongly"]
        sources.append(Source(key, name, pins, shares))
    return sources, members


def sort_into_stages(signals: Signals, has_chunks: Mask) -> dict[str, Mask]:
    """The rows that first fail at each stage. It lacks the stages that the signals cannot tell."""
    signals = {
        kind: values.round(DECIMALS) for kind, values in signals.items() if known(values).any()
    }
    recall = signals.get(Oracle.CONTEXT_RECALL)
    precision = signals.get(Oracle.CONTEXT_PRECISION)
    faithfulness = signals.get(Oracle.FAITHFULNESS)
    correctness = signals.get(Oracle.FACTUAL_CORRECTNESS)
    if recall is None and precision is not None:
        recall = np.sign(precision)  # one relevant chunk has to stand for "retrieved"
    if recall is None:
        return {}
    # Only rows with every signal count, or those that fail early would be counted more often.
    remaining = has_chunks & known(recall)
    fails = {"not_retrieved": recall <= LOW}
    if precision is not None:
        remaining &= known(precision)
        fails["ranked_low"] = precision <= LOW
    if faithfulness is not None:
        remaining &= known(faithfulness)
        fails["answered_wrongly"] = faithfulness < 1
        if correctness is not None:
            fails["answered_wrongly"] |= correctness <= LOW
    elif correctness is not None:
        remaining &= known(correctness)
        fails["answered_wrongly"] = correctness <= LOW
    rows_by_stage = {}
    for stage, failing in fails.items():
        rows_by_stage[stage] = remaining & failing
        remaining &= ~failing
    has_a_signal = np.logical_or.reduce([known(values) for values in signals.values()])
    rows_by_stage["not_retrieved"] |= ~has_chunks & has_a_signal
    rows_by_stage["no_fault_found"] = remaining
    return rows_by_stage


def _from_labels(overview: Overview) -> tuple[str, list[str], Signals]:
    rows = overview.rows.values()
    present = {oracle for row in rows if row.in_sample for oracle in row.oracles}
    # Ratings stand in only for a kind of labels that no row has, so that the two are not pooled.
    by_ratings = {kind for kind in ORACLES if kind not in present and rated(kind) in present}
    labelled = [_signals_of_row(overview, row, by_ratings) if row.in_sample else {} for row in rows]
    signals = {kind: np.array([row.get(kind) for row in labelled], float) for kind in ORACLES}
    name = overview.dataset.oracle_name.capitalize()
    return f"{name} and imported ratings" if by_ratings else name, [], signals


def _signals_of_row(
    overview: Overview, row: RowFacts, by_ratings: set[str]
) -> dict[str, float | None]:
    values = {
        kind: row.oracles.get(rated(kind) if kind in by_ratings else kind) for kind in ORACLES
    }
    labels = overview.labels[row.pk]
    if (coverage := labels.verdict_on_row(Step.COVERAGE)) in _AS_RECALL:
        values[Oracle.CONTEXT_RECALL] = _AS_RECALL[coverage]
    if (decline := labels.verdict_on_row(Step.DECLINE)) in _AS_FAITHFULNESS:
        values[Oracle.FAITHFULNESS] = _AS_FAITHFULNESS[decline]
    return values


def _from_pins(overview: Overview) -> Iterator[tuple[str, list[str], Signals]]:
    """For each framework and judge, it takes the pin of each kind with the most usable scores."""
    groups: dict[tuple[str, str], dict[str, PinResults]] = defaultdict(dict)
    for of_pin in sorted(overview.pins, key=lambda of_pin: -len(of_pin.values)):
        kind = own_oracle(of_pin.pin)
        if kind and kind != Oracle.RATING and not is_own_question(of_pin.oracle):
            framework = "Imported scores" if of_pin.pin.is_external else of_pin.pin.framework
            groups[framework, of_pin.pin.judge_label].setdefault(kind, of_pin)
    for (framework, judge), by_kind in sorted(groups.items()):
        name = f"{framework} ({judge})" if judge else framework
        pins = [of_pin.pin.short for of_pin in by_kind.values()]
        yield name, pins, {kind: _merits(overview, of_pin) for kind, of_pin in by_kind.items()}


def _merits(overview: Overview, of_pin: PinResults) -> Floats:
    usable = {result.row.pk: result.value for result in of_pin.results if result.is_usable}
    scores = np.array([usable.get(pk) for pk in overview.rows], float)
    return of_pin.reading.direction.merits(scores)
