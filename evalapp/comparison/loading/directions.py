"""Tells from a metric's name whether its higher or its lower values are the better ones."""

import re

from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.models import Pin
from evalapp.stats.direction import Direction
from labeling.oracle.formulas import is_rated, rated

# DeepEval's earlier versions give the share of violations under these names, as other tools do.
# DeepEval 4.3.1 gives 1 minus that share. Where a file shows that, the metric is `no_toxicity`.
TURNED_ROUND = {name: f"no_{name}" for name in ("toxicity", "bias", "hallucination", "misuse")}
_SUFFIX = "(_(score|rate|metric|relevant|irrelevant))?"
_TURNED_ROUND_BY_DEEPEVAL = re.compile(f"({'|'.join(TURNED_ROUND)}){_SUFFIX}")
_ALWAYS_LOWER = re.compile(
    f"(noise_sensitivity|harmfulness|maliciousness|(is_)?(toxic|biased|hallucinated)){_SUFFIX}"
)
_DECLARED = {metric.name: metric.better for metric in METRICS.values()}
_DECLARED.update(dict.fromkeys(TURNED_ROUND.values(), Direction.HIGHER))


def known_direction(pin: Pin) -> Direction | None:
    """None if the name of the pin's metric does not tell."""
    if "question_version" in pin.options:  # A drafted judge gives good answers the high marks.
        return Direction.HIGHER
    return pin.metric.better if pin.metric else _by_name(pin.definition["metric"])


def depends_on_version(pin: Pin) -> bool:
    return not pin.metric and bool(_TURNED_ROUND_BY_DEEPEVAL.fullmatch(pin.definition["metric"]))


def oracle_direction(oracle: str) -> Direction:
    """Higher is better, except in imported ratings of a fault such as toxicity."""
    of_ratings = _by_name(oracle.removeprefix(rated(""))) if is_rated(oracle) else None
    return of_ratings or Direction.HIGHER


def _by_name(metric: str) -> Direction | None:
    if _TURNED_ROUND_BY_DEEPEVAL.fullmatch(metric) or _ALWAYS_LOWER.fullmatch(metric):
        return Direction.LOWER
    return _DECLARED.get(metric)
