"""Selects the labels that count, over many rows. `Ledger` applies the same rule to one row."""

from django.db.models import F, Q, QuerySet

from labeling.annotation.models import Label, Source
from labeling.datasets.models import Dataset


def counting_labels(dataset: Dataset, step: str) -> QuerySet[Label]:
    """It includes labels that their authors have since changed. The caller filters by row."""
    step_spec = dataset.catalogue.steps[step]
    labels = Label.objects.filter(step=step)
    if step_spec.part:
        labels = labels.filter(claim__position__isnull=False)
    if step_spec.uses_reference:
        labels = labels.filter(reference_version=F("row__reference_version"))
    if "chunks" in step_spec.judged_against:
        labels = labels.filter(Q(chunks_only=False) | Q(row__chunks_only=True))
    if not dataset.model_labelled:
        labels = labels.filter(source=Source.HUMAN)
    return labels
