"""Counts the records of each kind that a dataset has, or that a snapshot of it has."""

from dataclasses import dataclass

from evalapp.snapshots import tables
from evalapp.snapshots.models import Snapshot
from labeling.datasets.models import Dataset, Row
from labeling.text.plurals import counted


@dataclass(frozen=True)
class Counts:
    """Labels and scores are counted with those that a later one has replaced."""

    rows: int = 0
    labels: int = 0
    ratings: int = 0  # imported ones
    scores: int = 0
    control_scores: int = 0
    traces: int = 0  # those that gave a row
    reviews: int = 0
    thresholds: int = 0

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Counts":
        return cls(**snapshot.counts)

    def __str__(self) -> str:
        parts = [counted(self.rows, "row"), counted(self.labels, "label")]
        if self.ratings:
            parts.append(counted(self.ratings, "imported rating"))
        return f"{', '.join(parts)} and {counted(self.scores, 'score')}"


def count_records(dataset: Dataset, all_scores: int | None = None) -> Counts:
    """`all_scores` includes those of the control rows. It spares the slowest count."""
    own = [dataset.pk]
    control_scores = tables.SCORES.records_of(control_dataset_ids(dataset)).count()
    if all_scores is None:
        scores = tables.SCORES.records_of(own).count()
    else:
        scores = all_scores - control_scores
    return Counts(
        rows=Row.objects.of(dataset).count(),
        labels=tables.LABELS.records_of(own).count(),
        ratings=tables.RATINGS.records_of(own).count(),
        scores=scores,
        control_scores=control_scores,
        traces=tables.TRACES.records_of(own).filter(tables.TRACES.only).count(),
        reviews=tables.REVIEWS.records_of(own).count(),
        thresholds=tables.CALIBRATIONS.records_of(own).count(),
    )


def control_dataset_ids(dataset: Dataset) -> list[int]:
    """A report reads the scores of the control rows, which lie in a dataset of their own."""
    return list(dataset.derived.order_by("pk").values_list("pk", flat=True))
