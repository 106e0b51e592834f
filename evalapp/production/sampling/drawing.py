"""The chore that puts finished traces through their dataset's rule."""

from collections import Counter

from django.db import transaction
from django.db.models import QuerySet

from evalapp.production.models import Arrivals, SamplingRule, Trace
from evalapp.production.sampling.catching_up import catch_up
from evalapp.production.sampling.chances import Arrival, Draw, draw_trace
from evalapp.production.sampling.daily_runs import lock_rule, score_rows
from labeling.annotation.labelling import queue
from labeling.annotation.labels.ledger import BATCH, in_batches


def undrawn_traces(dataset_id: int) -> QuerySet[Trace]:
    return Trace.objects.filter(dataset=dataset_id, chance=None, row__isnull=False)


def draw_samples() -> None:
    for rule in SamplingRule.objects.filter(dataset__archived=None):
        while undrawn_traces(rule.pk).exists() and _draw_batch(rule.pk):
            pass
        catch_up(rule)


def score_drawn(dataset_id: int) -> None:
    """Scores the sample so far, which the rule drew before it had a metric."""
    drawn = Trace.objects.filter(dataset=dataset_id, chance__isnull=False, is_sampled=True)
    for batch in in_batches(sorted(set(drawn.values_list("row", flat=True)))):
        with transaction.atomic():
            if rule := lock_rule(dataset_id):
                score_rows(rule, batch)


def queue_as_drawn(dataset_id: int) -> None:
    """Queues or holds back rows as an earlier rule drew them, once the dataset has a rule again."""
    drawn = Trace.objects.filter(dataset=dataset_id, chance__isnull=False)
    for batch in in_batches(sorted(set(drawn.values_list("row", flat=True)))):
        _update_queue(dataset_id, set(batch))


@transaction.atomic
def _draw_batch(dataset_id: int) -> bool:
    """The draws, the queue and the jobs are stored together, by one worker at a time."""
    if (rule := lock_rule(dataset_id)) is None:
        return False
    columns = ("pk", "row", "trace_id", "started", "row__tags", "row__rag_version")
    oldest = undrawn_traces(dataset_id).order_by("started").values_list(*columns)[:BATCH]
    arrivals = {}  # by the trace's pk
    row_ids = {}
    for pk, row_id, trace_id, started, tags, version in oldest:
        arrivals[pk] = Arrival(trace_id, started.date(), tags.get(rule.type_tag, ""), version)
        row_ids[pk] = row_id
    draws = _draw_and_count(rule, arrivals)
    for distinct in set(draws.values()):
        alike = [pk for pk, draw in draws.items() if draw == distinct]
        Trace.objects.filter(pk__in=alike).update(**distinct._asdict())
    score_rows(rule, {row_ids[pk] for pk, draw in draws.items() if draw.is_sampled})
    # This comes last, because a run must always be locked before its dataset.
    _update_queue(dataset_id, set(row_ids.values()))
    return True


def _draw_and_count(rule: SamplingRule, arrivals: dict[int, Arrival]) -> dict[int, Draw]:
    """Draws each trace in order, and stores the counts that the rule's minimums depend on."""
    keys = {key for arrival in arrivals.values() for key in arrival.keys}
    arrived = Counter(dict(rule.arrivals.filter(key__in=keys).values_list("key", "count")))
    draws = {pk: draw_trace(rule, arrival, arrived) for pk, arrival in arrivals.items()}
    Arrivals.objects.bulk_create(
        [Arrivals(rule=rule, key=key, count=count) for key, count in arrived.items()],
        update_conflicts=True,
        unique_fields=["rule", "key"],
        update_fields=["count"],
    )
    return draws


def _update_queue(dataset_id: int, row_ids: set[int]) -> None:
    """Traces may share a row, which is in the queue if any of them was sent on."""
    sent = set(Trace.objects.filter(row__in=row_ids, is_sent=True).values_list("row", flat=True))
    queue.hold_back(dataset_id, row_ids - sent)
    queue.release_held(dataset_id, sent)
