"""Checks that a new question's key means nothing else in its dataset."""

from evalapp.judging.metrics.specs import METRICS
from labeling.annotation.models import Rating
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.own_questions import folded
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import STEPS

# A row's export has `kind` beside its oracles, and a table has these columns beside its labels.
_FIELDS = ("kind", "id", "question", "answer", "contexts", "reference", "rag_version", "tags")


def require_free_key(dataset: Dataset, key: str) -> None:
    if owner := _owners_of_names(dataset).get(_compared(key)):
        raise InputError(f"The key {key} is too like {owner}. Choose another key.").at("key")


def _owners_of_names(dataset: Dataset) -> dict[str, str]:
    ratings = Rating.objects.filter(row__dataset=dataset).values_list("metric", flat=True)
    imported_metrics = [name for spec in ORACLES.values() for name in spec.metric_names]
    names_by_kind = {
        "the field": _FIELDS,
        "the imported ratings of": ratings.distinct(),
        "the metric": [*imported_metrics, *(metric.name for metric in METRICS.values())],
        "the built-in oracle": ORACLES,
        "the built-in step": STEPS,
        "the question": dataset.catalogue.questions,
    }
    return {
        _compared(name): f"{kind} {name}" for kind, names in names_by_kind.items() for name in names
    }


def _compared(name: str) -> str:
    """`AnswerRelevancy` and `answer_relevancy` name one metric."""
    return folded(name).replace("_", "")
