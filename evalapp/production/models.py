"""The tables for traces, for the spans that wait to become one, and for sampling."""

from django.db import models
from django.utils import timezone

from evalapp.judging.models import Judge, Run
from labeling.datasets.models import Dataset, Import, Row
from labeling.text.storable import MAX_NAME


class Feed(models.Model):
    """A dataset's intake of traces. Their rows belong to one import, however long it goes on."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    imported_by = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    rows = models.PositiveBigIntegerField(default=0)  # It counts every row that was ever added.
    # These count the spans that were left out.
    late_spans = models.PositiveBigIntegerField(default=0)
    repeated_spans = models.PositiveBigIntegerField(default=0)
    excess_spans = models.PositiveBigIntegerField(default=0)


class WaitingSpan(models.Model):
    """A received span, which is deleted when its trace is finished.

    It was masked with only its own request in view, so the whole trace is masked again later.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    span_id = models.CharField(max_length=16)
    received = models.DateTimeField(default=timezone.now, db_index=True)
    seal = models.CharField(max_length=16, blank=True)  # the name of the `Seal` on it, if any
    span = models.JSONField()  # the fields of a `Span`, sealed if the dataset masks its traces

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "trace_id", "span_id"], name="one_span")
        ]


class Trace(models.Model):
    """A finished trace: the row that it made, or the reason why it made none."""

    class Source(models.TextChoices):
        RECEIVED = "received"
        FILE = "file"
        PHOENIX = "phoenix"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="traces", db_index=False)
    trace_id = models.CharField(max_length=32)
    span_id = models.CharField(max_length=16)  # the span that answered, which gets the annotations
    name = models.CharField(max_length=MAX_NAME, blank=True)  # of its first OpenInference span
    source = models.CharField(max_length=10, choices=Source)
    session = models.CharField(max_length=16, blank=True, default="")  # a digest of its id
    started = models.DateTimeField()  # by the application's clock
    finished = models.DateTimeField(default=timezone.now)  # by evalapp's clock
    row = models.ForeignKey(Row, models.CASCADE, null=True, related_name="traces")
    reason = models.CharField(max_length=20, blank=True)  # a `Reason`, if there is no row
    spans = models.PositiveIntegerField()
    late_spans = models.PositiveIntegerField(default=0)
    # A sampling rule sets the next three. Until then, the trace counts as sampled for certain.
    chance = models.FloatField(null=True)  # that it had of being sampled
    is_sampled = models.BooleanField(default=True)
    is_sent = models.BooleanField(default=False)  # Its row joins the annotators' queue.
    awaits_run = models.BooleanField(default=False)  # it was sampled while no run could take it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "trace_id"], name="one_trace")]
        indexes = [
            models.Index(fields=["dataset", "started"], name="traces_in_time"),
            models.Index(fields=["dataset", "session", "started"], name="traces_of_a_session"),
            models.Index(fields=["dataset", "reason", "finished"], name="traces_by_reason"),
            models.Index(
                fields=["dataset", "finished"],
                condition=models.Q(late_spans__gt=0),
                name="traces_with_late_spans",
            ),
            models.Index(
                fields=["dataset", "started"],
                condition=models.Q(chance=None, row__isnull=False),
                name="traces_to_draw",
            ),
            models.Index(
                fields=["dataset"], condition=models.Q(awaits_run=True), name="traces_to_score"
            ),
        ]


class SamplingRule(models.Model):
    """Which of a dataset's traces are scored, under which metrics, and which are labelled."""

    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="sampling_rule"
    )
    judge = models.ForeignKey(Judge, models.PROTECT, null=True, blank=True, related_name="+")
    specs = models.JSONField(default=list, blank=True)
    rate = models.FloatField(default=0.1)
    type_tag = models.CharField(max_length=MAX_NAME, default="question_type", blank=True)
    # The first so many of each day's question type, and of each RAG version, are always sampled.
    per_type = models.PositiveIntegerField(default=5)
    per_version = models.PositiveIntegerField(default=30)
    daily_cap = models.FloatField(null=True, blank=True)
    label_share = models.FloatField(default=0.05)  # of the traces that the rate draws
    problem = models.TextField(blank=True, editable=False)  # why the last sample got no run
    # After a restore, traces are drawn but not scored until a lead saves the rule.
    is_paused = models.BooleanField(default=False, editable=False)
    # A digest of the judges' settings with which a failed run was last tried again.
    retried_with = models.CharField(max_length=64, blank=True, editable=False)


class Arrivals(models.Model):
    """How many traces of a RAG version, or of a day's question type, the rule has seen so far."""

    rule = models.ForeignKey(SamplingRule, models.CASCADE, related_name="arrivals", db_index=False)
    key = models.CharField(max_length=64)  # one of `Arrival.keys`
    count = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "key"], name="one_count")]


class DailyRun(models.Model):
    """The run that scores what is sampled on one day, and holds that day's cap."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="daily")
    day = models.DateField(db_index=True)  # in UTC, by our clock
    # Its day is over, and no row that the provider failed in it is left to be tried again.
    is_caught_up = models.BooleanField(default=False)
