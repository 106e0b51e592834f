"""Which oracle a pin is compared with."""

from collections.abc import Callable
from functools import cache

from evalapp.judging.models import Pin
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, is_rated, rated

# What the metrics of imported scores are compared with. Any other is compared with the rating.
_ORACLE_BY_NAME = {
    "faithfulness": Oracle.FAITHFULNESS,
    "faithfulness_with_hhem": Oracle.FAITHFULNESS,
    "context_precision": Oracle.CONTEXT_PRECISION,
    "contextual_precision": Oracle.CONTEXT_PRECISION,
    "context_utilization": Oracle.CONTEXT_PRECISION,
    "context_recall": Oracle.CONTEXT_RECALL,
    "contextual_recall": Oracle.CONTEXT_RECALL,
    "factual_correctness": Oracle.FACTUAL_CORRECTNESS,
}


def oracle_name(dataset: Dataset, oracle: str) -> str:
    return "imported ratings" if is_rated(oracle) else dataset.oracle_name


def oracle_for(dataset: Dataset, pin: Pin) -> str:
    return oracle_finder(dataset)(pin)


def oracle_finder(dataset: Dataset, ratings_first: bool = False) -> Callable[[Pin], str]:
    """A pin's oracle is made of labels or, in a dataset without any, of imported ratings."""

    @cache
    def exists(oracle: str) -> bool:
        return RowState.objects.of(dataset).filter(oracles__has_key=oracle).exists()

    def find(pin: Pin) -> str:
        labelled = kind_of(pin).value
        named = rated(pin.definition["metric"])
        ratings = (named, rated(labelled))
        choices = (*ratings, labelled) if ratings_first else (labelled, *ratings)
        return next(filter(exists, choices), labelled)

    return find


def kind_of(pin: Pin) -> Oracle:
    by_name = _ORACLE_BY_NAME.get(pin.definition["metric"], Oracle.RATING)
    return pin.metric.oracle if pin.metric else by_name
