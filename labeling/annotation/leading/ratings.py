"""Imported ratings of whole rows, and how well the people who gave them agree."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from labeling.annotation.models import Rating
from labeling.datasets.conversations import conversations_by_row
from labeling.datasets.models import Dataset
from labeling.oracle.agreement import rating_alpha

ByRow = dict[int, dict[str, float]]  # each person's rating


@dataclass(frozen=True)
class RatingAgreement:
    metric: str
    rows: int
    ratings: int
    raters: int
    overlapping: int  # the rows with two ratings or more, on which alpha rests
    alpha: float | None
    alpha_interval: tuple[float, float] | None


def present_ratings(dataset: Dataset) -> dict[str, ByRow]:
    """By metric, and on the rows that are not excluded."""
    included = Rating.objects.filter(
        row__dataset=dataset, row__imported_by__published=True, row__state__exclusion=""
    )
    return latest_ratings(included)


def latest_ratings(given: QuerySet[Rating]) -> dict[str, ByRow]:
    """By metric. A person's later rating counts."""
    ratings: dict[str, ByRow] = defaultdict(lambda: defaultdict(dict))
    columns = given.order_by("pk").values_list("metric", "row", "annotator", "value")
    for metric, row_id, annotator, value in columns.iterator(10_000):
        ratings[metric][row_id][annotator] = value
    return ratings


def rating_agreements(dataset: Dataset) -> list[RatingAgreement]:
    agreements = []
    conversations = conversations_by_row(dataset)
    for metric, by_row in sorted(present_ratings(dataset).items()):
        rows = [list(ratings.values()) for ratings in by_row.values()]
        alpha, interval = rating_alpha(rows, [conversations.get(pk, pk) for pk in by_row])
        agreements.append(
            RatingAgreement(
                metric=metric,
                rows=len(rows),
                ratings=sum(map(len, rows)),
                raters=len({name for ratings in by_row.values() for name in ratings}),
                overlapping=sum(len(ratings) > 1 for ratings in rows),
                alpha=alpha,
                alpha_interval=interval,
            )
        )
    return agreements
