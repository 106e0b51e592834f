"""Takes back the scores that rest on a row's expected tools, when the row loses those."""

from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from labeling.datasets.models import Row


def delete_scores_of_expected_tools(row: Row) -> None:
    """No judge was asked for them, so a new run brings them back at no cost."""
    pins = Pin.objects.filter(pk__in=row.scores.values("pin"))
    comparing = [pin for pin in pins if pin.metric and "expected_calls" in pin.metric.needs]
    # A snapshot from before the row had expected tools may hold a score that says so.
    row.scores.filter(pin__in=comparing).exclude(outcome=Outcome.MISSING_FIELD).delete()
