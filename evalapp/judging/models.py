from typing import Any

from django.db import models
from django.utils import timezone

from evalapp.judging.metrics import DEEPEVAL, METRICS, Metric
from evalapp.judging.outcomes import Outcome
from labeling.accounts.models import User
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import MAX_NAME

EXTERNAL = "external"


class Judge(models.Model):
    class Kind(models.TextChoices):
        ENDPOINT = "endpoint"
        LOCAL = "local"
        RECORDING = "recording"

    name = models.CharField(max_length=MAX_NAME, unique=True)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ENDPOINT)
    base_url = models.CharField("base URL", max_length=500)
    model = models.CharField(max_length=MAX_NAME)
    api_key_env = models.CharField("key variable", max_length=MAX_NAME, blank=True)
    timeout = models.FloatField(default=120)
    price_in = models.FloatField(null=True, blank=True)  # per million tokens
    price_out = models.FloatField(null=True, blank=True)
    replies = models.JSONField(default=dict, blank=True)  # of a recording, by request

    def __str__(self) -> str:
        return self.name

    def cost(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        if self.price_in is None or self.price_out is None:
            return None
        if input_tokens is None or output_tokens is None:
            return None
        return (input_tokens * self.price_in + output_tokens * self.price_out) / 1e6


class Pin(models.Model):
    """Everything that decides a score. Never changed: another definition is another pin."""

    digest = models.CharField(max_length=64, unique=True)
    spec = models.TextField()  # as it was first given
    judge = models.CharField(max_length=MAX_NAME, blank=True)  # likewise
    definition = models.JSONField()

    @property
    def short(self) -> str:
        return self.digest[:8]

    @property
    def is_external(self) -> bool:
        return bool(self.definition["family"] == EXTERNAL)

    @property
    def is_local(self) -> bool:
        return bool(self.definition.get("judge", {}).get("kind") == Judge.Kind.LOCAL)

    @property
    def metric(self) -> Metric | None:
        return METRICS.get(f"{self.definition['family']}.{self.definition['metric']}")

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.definition.get("options", {}))

    @property
    def framework(self) -> str:
        if self.is_external:
            return str(self.definition["name"])
        return self.metric.family.title if self.metric else str(self.definition["family"])

    @property
    def framework_version(self) -> str | None:
        return self.definition.get("framework_version")  # type: ignore[no-any-return]

    @property
    def options_text(self) -> str:
        return ", ".join(
            name if value is True else f"{name}={str(value).lower()}"
            for name, value in self.options.items()
        )

    @property
    def details(self) -> str:
        return ", ".join(filter(None, (self.options_text, self.judge)))

    @property
    def name(self) -> str:
        """Enough to tell it from the other pins on a page."""
        return f"{self.framework} ({self.details})" if self.details else self.framework

    @property
    def unsupported_passes(self) -> bool:
        is_deepevals = self.metric is not None and self.metric.family == DEEPEVAL
        return is_deepevals and not self.options.get("penalize_ambiguous_claims")


class Transcript(models.Model):
    """What a judge was asked and what it said. Scores of the same text share one."""

    findings = models.JSONField(default=dict)  # claims, verdicts, truths and reason
    error = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    exchanges = models.JSONField(default=list)


class Score(models.Model):
    """Never changed: asking again adds a score, and the latest one counts."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    row = models.ForeignKey(Row, models.CASCADE, related_name="scores")
    pin = models.ForeignKey(Pin, models.PROTECT, related_name="scores", db_index=False)
    text_digest = models.CharField(max_length=64, blank=True)
    returned = models.CharField(max_length=10)
    value = models.FloatField(null=True)
    outcome = models.CharField(max_length=20)
    input_tokens = models.BigIntegerField(null=True)  # null where the provider did not say
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    seconds = models.FloatField(null=True)
    reused = models.BooleanField(default=False)
    imported = models.BooleanField(default=False)
    transcript = models.ForeignKey(Transcript, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created", "pk"]
        indexes = [models.Index(fields=["pin", "text_digest"])]

    @property
    def is_usable(self) -> bool:
        return self.outcome == Outcome.SCORED


class DraftPrompt(models.Model):
    """One version of what a judge is told when it drafts a dataset's claims."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
    text = models.TextField()
    author = models.CharField(max_length=MAX_NAME)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "version"], name="one_prompt")]


class Run(models.Model):
    """Some pins applied to some rows or, with a prompt instead, the drafting of their claims."""

    class State(models.TextChoices):
        PREPARING = "preparing"
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped"
        FINISHED = "finished"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="runs")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="runs")
    pins = models.ManyToManyField(Pin, related_name="+")
    prompt = models.ForeignKey(DraftPrompt, models.CASCADE, null=True, related_name="+")
    drafts_verdicts = models.BooleanField(default=False)
    concurrency = models.PositiveSmallIntegerField()
    fresh = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.PREPARING)
    reason = models.TextField(blank=True)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        WORKING = "working"
        DONE = "done"

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs", db_index=False)
    row = models.ForeignKey(Row, models.CASCADE, related_name="+")
    pin = models.ForeignKey(Pin, models.PROTECT, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    lapses = models.PositiveIntegerField(default=0)  # attempts whose worker went silent
    lease_until = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=20, blank=True)
    reused = models.BooleanField(default=False)
    score = models.ForeignKey(Score, models.SET_NULL, null=True, related_name="+")
    transcript = models.ForeignKey(Transcript, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "row", "pin"], name="one_job")]
        indexes = [
            models.Index(fields=["run", "state", "id"]),
            models.Index(
                fields=["lease_until"], condition=models.Q(lease_until__isnull=False), name="leases"
            ),
        ]


class Worker(models.Model):
    name = models.CharField(max_length=MAX_NAME, unique=True)
    seen = models.DateTimeField()
