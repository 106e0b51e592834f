"""How long a dataset's annotators take to label."""

from statistics import median

from django.db.models import QuerySet

from labeling.accounts.models import User
from labeling.annotation.models import Turn
from labeling.datasets.models import Dataset

_LATEST_TURNS = 200
_LATEST_OWN_TURNS = 20  # People get faster as they learn, so their early rows soon stop counting.
_FEWEST_TURNS = 3


def seconds_for_rows(dataset: Dataset, rows: int) -> float | None:
    """Everyone's working time together. None until some rows have been labelled on the page."""
    seconds = _median_seconds(Turn.objects.filter(dataset=dataset), _LATEST_TURNS)
    if seconds is None:
        return None
    people_per_row = 1 + (dataset.labels_per_row - 1) * dataset.overlap_percent / 100
    return seconds * people_per_row * rows


def own_seconds_per_row(dataset: Dataset, user: User) -> float | None:
    """One person's pace. None until they have labelled some rows on the page."""
    # With the state, the index on turns gives the latest ones without reading the others.
    turns = Turn.objects.filter(dataset=dataset, user=user, state=Turn.State.SUBMITTED)
    return _median_seconds(turns, _LATEST_OWN_TURNS)


def _median_seconds(turns: QuerySet[Turn], latest: int) -> float | None:
    timed = turns.filter(seconds__gt=0).order_by("-pk")
    seconds = list(timed.values_list("seconds", flat=True)[:latest])
    return median(filter(None, seconds)) if len(seconds) >= _FEWEST_TURNS else None
