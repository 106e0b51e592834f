"""Checks that a new question's key means nothing else in its dataset."""

from collections.abc import Iterable, Mapping

from evalapp.judging.metrics.specs import METRICS
from labeling.annotation.models import Rating
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.own_questions import folded
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import STEPS

# A mapping names these fields, and an export has `kind` beside a row's oracles.
_FIELDS = ("id", "question", "answer", "contexts", "reference", "rag_version", "tags", "kind")
_UNNAMED_G_EVAL = "default"  # A GEval without a name of its own has this one.


def require_free_key(dataset: Dataset, key: str) -> None:
    require_not_built_in(key)
    ratings = Rating.objects.filter(row__dataset=dataset).values_list("metric", flat=True)
    in_use: dict[str, Iterable[str]] = {
        "the question": dataset.catalogue.questions,
        "the imported ratings of": ratings.distinct(),
    }
    _require_unlike(key, in_use)


def require_not_built_in(key: str) -> None:
    imported_metrics = [name for spec in ORACLES.values() for name in spec.metric_names]
    built_in: dict[str, Iterable[str]] = {
        "the built-in step": STEPS,
        "the built-in oracle": ORACLES,
        "the metric": [*imported_metrics, *(metric.name for metric in METRICS.values())],
        "the field": _FIELDS,
        "the reserved name": [_UNNAMED_G_EVAL],
    }
    _require_unlike(key, built_in)


def _require_unlike(key: str, names_by_kind: Mapping[str, Iterable[str]]) -> None:
    for kind, names in names_by_kind.items():
        for name in names:
            if _compared(name) == _compared(key):
                words = f"The key {key} could be taken for {kind} {name}. Choose another key."
                raise InputError(words).at("key")


def _compared(name: str) -> str:
    """`answerrelevancy` and `answer_relevancy` name one metric."""
    return folded(name).replace("_", "")
