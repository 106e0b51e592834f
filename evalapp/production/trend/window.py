"""The days and the traces that a trend is about, and the periods that it is cut into."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Max, QuerySet
from django.utils import timezone

from evalapp.production.models import Trace
from labeling.datasets.access import check_version
from labeling.datasets.models import Dataset
from labeling.errors import InputError

DEFAULT_DAYS = 30
MAX_DAYS = 1_100
_LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}


@dataclass(frozen=True)
class Window:
    dataset: Dataset
    since: date
    until: date  # which it includes
    rag_version: str = ""
    slice: str = ""

    @property
    def start(self) -> datetime:
        return datetime.combine(self.since, time(), UTC)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.until, time(), UTC) + timedelta(days=1)

    @property
    def unit(self) -> str:
        """Up to two days are cut into hours, up to three months into days, and more into weeks."""
        days = (self.end - self.start).days
        if days <= 2:
            return "hour"
        return "day" if days <= 92 else "week"

    @property
    def period_length(self) -> timedelta:
        return _LENGTHS[self.unit]

    @property
    def period_count(self) -> int:
        return math.ceil((self.end - self.start) / self.period_length)

    def period_of(self, moment: datetime) -> int:
        return (moment - self.start) // self.period_length

    def start_of(self, period: int) -> datetime:
        return self.start + period * self.period_length

    def traces(self) -> QuerySet[Trace]:
        """The window's traces that made a row which is not excluded."""
        inside = self.dataset.traces.filter(started__gte=self.start, started__lt=self.end)
        of_version = {"row__rag_version": self.rag_version} if self.rag_version else {}
        return inside.filter(row__state__exclusion="", **of_version)


class WindowForm(forms.Form):
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)
    rag_version = forms.CharField(required=False, max_length=200)
    slice = forms.CharField(required=False, max_length=1000)


def window_of(dataset: Dataset, parameters: Any) -> Window:
    """By default the last 30 days in which traces came, but none before the first trace.

    The two days may be given in either order.
    """
    form = WindowForm(parameters)
    for name, errors in form.errors.items():
        raise InputError(f"{name}: {errors[0]}")
    since, until = form.cleaned_data["since"], form.cleaned_data["until"]
    if any(day and not 1970 <= day.year <= 3000 for day in (since, until)):
        raise InputError("A day is in the years from 1970 to 3000.")
    if until is None:
        so_far = dataset.traces.filter(row__isnull=False, started__lte=timezone.now())
        until = (so_far.aggregate(last=Max("started"))["last"] or timezone.now()).date()
        until = max(until, since or until)
    if since is None:
        usual = Window(dataset, until - timedelta(days=DEFAULT_DAYS - 1), until)
        first = usual.traces().order_by("started").values_list("started", flat=True).first()
        since = first.date() if first else usual.since
    since, until = sorted([since, until])
    if (until - since).days >= MAX_DAYS:
        raise InputError(f"A trend covers at most {MAX_DAYS:,} days.")
    version = form.cleaned_data["rag_version"]
    rag_version = check_version(dataset, version) if version else ""
    return Window(dataset, since, until, rag_version, slice=form.cleaned_data["slice"])
