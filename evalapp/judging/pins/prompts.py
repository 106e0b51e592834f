"""The versions of a lead's own prompts for a metric."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.metrics.templates import changed_prompts
from evalapp.judging.models import MetricPrompts
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import make_storable


def versions(dataset: Dataset, metric: Metric) -> QuerySet[MetricPrompts]:
    return MetricPrompts.objects.filter(dataset=dataset, metric=metric.spec)


def prompts_of(dataset: Dataset, metric: Metric, version: int) -> dict[str, str]:
    stored = {saved.version: saved.texts for saved in versions(dataset, metric)}
    if version not in stored:
        known = ", ".join(map(str, stored)) or "none"
        raise InputError(
            f"{dataset} has no version {version} of the prompts of {metric.spec}. It has: {known}."
        )
    return dict(stored[version])


@transaction.atomic
def save_prompts(
    dataset: Dataset, metric: Metric, typed: Mapping[str, str], author: str
) -> MetricPrompts:
    """The version with these texts, which is a new one unless they were saved before."""
    texts = make_storable(changed_prompts(metric, typed))
    if not texts:
        raise InputError("These are the framework's own prompts. Change one to make a version.")
    lock_dataset(dataset.pk)
    earlier = list(versions(dataset, metric))
    for saved in earlier:
        if saved.texts == texts:
            return saved
    return MetricPrompts.objects.create(
        dataset=dataset, metric=metric.spec, version=len(earlier) + 1, texts=texts, author=author
    )
