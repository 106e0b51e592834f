"""The chore that puts finished traces through their dataset's rule."""

from collections import Counter

from django.db import transaction
from django.db.models import QuerySet

from evalapp.production.models import Arrivals, SamplingRule, Trace
from evalapp.production.sampling.catching_up import catch_up
from evalapp.production.sampling.chances import Arrival, Sampler
from evalapp.production.sampling.daily_runs import locked_rule, score
from labeling.annotation.labelling import queue
from labeling.annotation.labels.ledger import BATCH, in_batches


def undrawn(dataset_id: int) -> QuerySet[Trace]:
    return Trace.objects.filter(dataset=dataset_id, chance=None, row__isnull=False)


def draw_samples() -> None:
    for rule in SamplingRule.objects.filter(dataset__archived=None):
        while undrawn(rule.pk).exists() and _draw_batch(rule.pk):
            pass
        catch_up(rule)


def score_drawn(dataset_id: int) -> None:
    """The sample so far, for a rule that drew it without a metric."""
    drawn = Trace.objects.filter(dataset=dataset_id, chance__isnull=False, is_sampled=True)
    for batch in in_batches(sorted(set(drawn.values_list("row", flat=True)))):
        with transaction.atomic():
            if rule := locked_rule(dataset_id):
                score(rule, batch)


def queue_as_drawn(dataset_id: int) -> None:
    """For a dataset that has a rule again: the draws of its earlier one hold again too."""
    drawn = Trace.objects.filter(dataset=dataset_id, chance__isnull=False)
    for batch in in_batches(sorted(set(drawn.values_list("row", flat=True)))):
        _queue(dataset_id, set(batch))


@transaction.atomic
def _draw_batch(dataset_id: int) -> bool:
    """The draws, the queue and the jobs are stored together, by one worker at a time."""
    if (rule := locked_rule(dataset_id)) is None:
        return False
    columns = ("pk", "row", "trace_id", "started", "row__tags", "row__rag_version")
    found = list(undrawn(dataset_id).order_by("started").values_list(*columns)[:BATCH])
    arrivals = [
        Arrival(trace_id, started.date(), tags.get(rule.type_tag, ""), version)
        for _, _, trace_id, started, tags, version in found
    ]
    counts = rule.arrivals.filter(key__in={key for one in arrivals for key in one.keys})
    arrived = Counter(dict(counts.values_list("key", "count")))
    sampler = Sampler(rule.rate, rule.per_type, rule.per_version, rule.label_share, arrived)
    draws = [sampler.draw(one) for one in arrivals]
    Arrivals.objects.bulk_create(
        [Arrivals(rule=rule, key=key, count=count) for key, count in arrived.items()],
        update_conflicts=True,
        unique_fields=["rule", "key"],
        update_fields=["count"],
    )
    drawn = [(pk, row_id, draw) for (pk, row_id, *_), draw in zip(found, draws, strict=True)]
    for alike in set(draws):
        same = [pk for pk, _, draw in drawn if draw == alike]
        Trace.objects.filter(pk__in=same).update(**alike._asdict())
    score(rule, {row_id for _, row_id, draw in drawn if draw.is_sampled})
    _queue(dataset_id, {row_id for _, row_id, _ in drawn})  # last: a run is locked before a dataset
    return True


def _queue(dataset_id: int, row_ids: set[int]) -> None:
    """Traces may share a row, which is in the queue if any of them was sent on."""
    sent = set(Trace.objects.filter(row__in=row_ids, is_sent=True).values_list("row", flat=True))
    queue.hold_back(dataset_id, row_ids - sent)
    queue.send_on(dataset_id, sent)
