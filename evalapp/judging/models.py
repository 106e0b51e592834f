"""The tables of judges, pins, scores, prompts, runs, jobs and workers."""

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.text import Truncator

from evalapp.judging.metrics.declaration import Family, Helper, Metric, Split
from evalapp.judging.metrics.formulas import Formula
from evalapp.judging.metrics.g_eval import without_drafted_wording
from evalapp.judging.metrics.specs import METRICS, write_value
from evalapp.judging.metrics.tool_results import TOOL_RESULTS
from evalapp.judging.outcomes import Outcome
from labeling.accounts.models import User
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import MAX_NAME, digest

EXTERNAL = "external"
A_REFERENCE = "a reference"  # what a job that ended as `missing_field` may still wait for


class Judge(models.Model):
    class Kind(models.TextChoices):
        ENDPOINT = "endpoint", "Chat model"
        EMBEDDINGS = "embeddings", "Embedding model"
        SYSTEM_ONE = "system_one", "System One model"
        LOCAL = "local"
        RECORDING = "recording"

    name = models.CharField(max_length=MAX_NAME, unique=True)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ENDPOINT)
    base_url = models.CharField("base URL", max_length=500)
    model = models.CharField(max_length=MAX_NAME)
    api_key_env = models.CharField("key variable", max_length=MAX_NAME, blank=True)
    encrypted_key = models.TextField(blank=True)
    api_version = models.CharField("Azure API version", max_length=50, blank=True)
    timeout = models.FloatField(default=120)
    price_in = models.FloatField(null=True, blank=True)  # per million tokens
    price_out = models.FloatField(null=True, blank=True)
    price_cached = models.FloatField(null=True, blank=True)  # of input from the provider's cache
    replies = models.JSONField(default=dict, blank=True)  # of a recording, by request
    retired = models.BooleanField(default=False)

    # These are part of a pin. A null leaves the framework's own value.
    temperature = models.FloatField(null=True, blank=True)
    max_tokens = models.PositiveIntegerField(null=True, blank=True)
    ragas_max_tokens = models.PositiveIntegerField(null=True, blank=True, default=None)
    refuses = models.JSONField(default=list, blank=True)  # names of parameters and reply formats
    unwrap_fences = models.BooleanField(default=False)
    strip_thinking = models.BooleanField(default=False)

    # Limits for all workers together. `throttle` keeps the two times, in seconds since the epoch.
    max_concurrency = models.PositiveIntegerField(null=True, blank=True)
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    next_turn = models.FloatField(default=0)
    held_until = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.name

    def sampling(self, family: Family | None) -> dict[str, float]:
        """The parameters that replace this framework's. Our own requests have no family."""
        max_tokens = self.max_tokens
        if max_tokens is None and family and "max_tokens" in family.sampling:
            max_tokens = self.ragas_max_tokens
        settings = {"temperature": self.temperature, "max_tokens": max_tokens}
        return {name: value for name, value in settings.items() if value is not None}

    def cost(
        self, input_tokens: float | None, output_tokens: float | None, cached_tokens: int = 0
    ) -> float | None:
        """The cached tokens are part of the input."""
        if self.price_in is None or self.price_out is None:
            return None
        if input_tokens is None or output_tokens is None:
            return None
        price_cached = self.price_in if self.price_cached is None else self.price_cached
        input_cost = (input_tokens - cached_tokens) * self.price_in + cached_tokens * price_cached
        return (input_cost + output_tokens * self.price_out) / 1e6


class Currency(models.Model):
    """What an admin calls the money that prices are in. The table has at most one row."""

    MAX_LENGTH = 12

    name = models.CharField(max_length=MAX_LENGTH, blank=True)

    @classmethod
    def current(cls) -> str:
        """Empty until an admin names one."""
        return cls.objects.values_list("name", flat=True).first() or ""


class JudgeTest(models.Model):
    """A request that a worker try a judge's settings, which need not have been saved."""

    settings = models.JSONField()  # fields of a Judge; emptied when the test is taken
    is_taken = models.BooleanField(default=False)
    result = models.JSONField(null=True)
    created = models.DateTimeField(default=timezone.now)


class Pin(models.Model):
    """Everything that decides a score. Never changed: another definition is another pin."""

    digest = models.CharField(max_length=64, unique=True)
    spec = models.TextField()  # as it was first given; empty while the pin has only had trials
    judge = models.CharField(max_length=MAX_NAME, blank=True)  # the name of its first judge
    definition = models.JSONField()
    # `naming` keeps these two up to date, so that a pin's name takes no query.
    judge_changed = models.BooleanField(default=False)  # that judge means another model today
    mark = models.CharField(max_length=MAX_NAME, blank=True)  # what tells it from its namesakes
    is_unnamed = models.BooleanField(default=False)  # a migration has left those two to `naming`

    @property
    def short(self) -> str:
        return self.digest[:8]

    @property
    def is_external(self) -> bool:
        return bool(self.definition["family"] == EXTERNAL)

    @property
    def spec_with_metric(self) -> str:
        """Tells apart the pins of imported scores that share a name."""
        return f"{self.spec}:metric={self.definition['metric']}"

    def is_imported_as(self, spec: str) -> bool:
        return self.is_external and spec in (self.spec, self.spec_with_metric)

    @property
    def is_local(self) -> bool:
        """Whether the local classifier gives its verdicts."""
        decider = self.definition.get(Helper.SYSTEM_ONE) or self.definition.get("judge", {})
        return bool(decider.get("kind") == Judge.Kind.LOCAL)

    @property
    def needs_no_judge(self) -> bool:
        """Whether its metric is arithmetic alone. Such a pin is the same under every judge."""
        return self.metric is not None and not self.metric.needs_judge

    @property
    def asks_the_judge(self) -> bool:
        return self.metric is not None and self.metric.asks_the_judge(self.options)

    @property
    def prompts(self) -> dict[str, str]:
        return dict(self.definition.get("prompts", {}))

    @property
    def reads_tool_results(self) -> bool:
        return bool(self.definition.get(TOOL_RESULTS))

    @property
    def split(self) -> Split:
        return self.metric.split(self.options) if self.metric else Split.NONE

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
    def metric_name(self) -> str:
        """As it reads after the framework's name."""
        name = str(self.definition["metric"])
        return {"g_eval": "GEval", "ragas": ""}.get(name, name.replace("_", " "))

    @property
    def title(self) -> str:
        if self.is_external or self.metric_name == "faithfulness":
            return self.framework
        return f"{self.framework} {self.metric_name}".strip()

    @property
    def framework_version(self) -> str | None:
        return self.definition.get("framework_version")  # type: ignore[no-any-return]

    @property
    def options_text(self) -> str:
        """The options, helper model and prompts that differ from the default."""
        options = without_drafted_wording(self.options)
        for kind in Helper:
            model = self.definition.get(kind)
            if model is not None and model.get("kind") != Judge.Kind.LOCAL:
                options[kind] = model["model"]
        if "weights" in options:
            options["weights"] = digest(options["weights"])[:6]
        if self.prompts:
            options["prompts"] = digest(self.prompts)[:6]
        if self.reads_tool_results:
            options[TOOL_RESULTS] = True
        return ", ".join(
            name if value is True else f"{name}={Truncator(write_value(value)).chars(40)}"
            for name, value in options.items()
        )

    @property
    def present_judge(self) -> str:
        """The name of its judge, unless that name has come to mean another model."""
        return "" if self.judge_changed else self.judge

    @property
    def judge_label(self) -> str:
        """Its judge or, where no name would be true, its model."""
        if self.present_judge or self.is_external or self.needs_no_judge:
            return self.present_judge
        return f"model {self.definition['judge'].get('model', 'unknown')}"

    @property
    def details(self) -> str:
        return ", ".join(filter(None, (self.options_text, self.judge_label, self.mark)))

    @property
    def name(self) -> str:
        """A name that no other pin has."""
        return f"{self.title} ({self.details})" if self.details else self.title

    @property
    def formula(self) -> Formula:
        return self.metric.label_formula if self.metric else Formula()

    @property
    def unsupported_passes(self) -> bool:
        return self.formula.passes_unsupported(self.options)


class Transcript(models.Model):
    """What a judge was asked and what it said. Scores of the same text share one."""

    findings = models.JSONField(default=dict)  # a Findings
    error = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    exchanges = models.JSONField(default=list)


class _WithoutTrials(models.Manager["Score"]):
    def get_queryset(self) -> models.QuerySet["Score"]:
        return super().get_queryset().filter(is_trial=False)


class Score(models.Model):
    """What one pin gave one row. Its result is never changed: asking again adds a score."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    row = models.ForeignKey(Row, models.CASCADE, related_name="scores")
    pin = models.ForeignKey(Pin, models.PROTECT, related_name="scores", db_index=False)
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="scores")
    text_digest = models.CharField(max_length=64, blank=True)
    gold = models.CharField(max_length=64, blank=True)  # of a gold run: the digest of its claims
    reference_version = models.PositiveIntegerField(null=True)  # null if it read no reference
    returned = models.CharField(max_length=10)
    value = models.FloatField(null=True)
    outcome = models.CharField(max_length=20)
    input_tokens = models.BigIntegerField(null=True)  # null where the provider did not say
    output_tokens = models.BigIntegerField(null=True)
    # The parts of those two that went to asking again after a bad reply, and to the helper model.
    retry_input_tokens = models.BigIntegerField(null=True, default=0)
    retry_output_tokens = models.BigIntegerField(null=True, default=0)
    helper_input_tokens = models.BigIntegerField(null=True, default=0)
    helper_output_tokens = models.BigIntegerField(null=True, default=0)
    cost = models.FloatField(null=True)
    bad_replies = models.PositiveIntegerField(default=0)  # also those that a retry made good
    fenced = models.BooleanField(default=False)  # it failed on good JSON in a Markdown fence
    judge_model = models.TextField(blank=True)  # as the provider named it
    helper_model = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    reused = models.BooleanField(default=False)
    imported = models.BooleanField(default=False)
    # A trial was made while a judge was aligned. It can be reused, but it enters no figure or list.
    is_trial = models.BooleanField(default=False)
    transcript = models.ForeignKey(Transcript, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    objects = _WithoutTrials()  # as the first manager, it also serves `row.scores` and the like
    with_trials = models.Manager()  # noqa: DJ012 (ruff takes it for a field)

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


class MetricPrompts(models.Model):
    """One version of a lead's own prompts for a metric."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    metric = models.CharField(max_length=MAX_NAME)
    version = models.PositiveIntegerField()
    texts = models.JSONField()  # by step; only those that differ from the framework's
    author = models.CharField(max_length=MAX_NAME)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["version"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "metric", "version"], name="one_version")
        ]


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
    gold = models.BooleanField(default=False)
    aligns = models.BooleanField(default=False)  # its scores are trials
    max_cost = models.FloatField(null=True)
    spent = models.FloatField(default=0)
    paid_jobs = models.PositiveIntegerField(default=0)
    # While this is set, jobs go one at a time. The first that needs the judge checks it.
    needs_check = models.BooleanField(default=False)
    checks = models.JSONField(default=list)  # the checks' exchanges, which belong to no pin
    warnings = models.JSONField(default=list)
    state = models.CharField(max_length=10, choices=State, default=State.PREPARING)
    reason = models.TextField(blank=True)
    request = models.CharField(max_length=64, blank=True)  # a digest, to know a double click by
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    @property
    def scores_with_trials(self) -> models.QuerySet[Score]:
        return Score.with_trials.filter(run=self)


class Job(models.Model):
    """One row of a run under one pin. A job that drafts claims or plans more jobs has no pin."""

    class State(models.TextChoices):
        # A gold job is blocked until the ordinary one has found the truths, and a job that plans
        # is blocked until all others have ended.
        BLOCKED = "blocked"
        QUEUED = "queued"
        WORKING = "working"
        DONE = "done"

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs", db_index=False)
    row = models.ForeignKey(Row, models.CASCADE, related_name="+")
    pin = models.ForeignKey(Pin, models.PROTECT, null=True, related_name="+", db_index=False)
    gold = models.BooleanField(default=False)
    helper = models.ForeignKey(Judge, models.PROTECT, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    worker = models.CharField(max_length=MAX_NAME, blank=True)
    waits_for = models.TextField(blank=True)
    attempt = models.PositiveIntegerField(default=0)
    lapses = models.PositiveIntegerField(default=0)  # attempts whose worker went silent
    resumed = models.BooleanField(default=False)  # it is asked again after a provider's error
    lease_until = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=20, blank=True)
    reused = models.BooleanField(default=False)
    score = models.ForeignKey(Score, models.SET_NULL, null=True, related_name="+")
    transcript = models.ForeignKey(Transcript, models.SET_NULL, null=True, related_name="+")

    # These are not stored. The transaction that ends a job can lease its thread's next one.
    wants_successor = False
    successor: "Job | None" = None

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "row", "pin", "gold"], name="one_job")
        ]
        indexes = [
            models.Index(fields=["run", "state", "id"]),
            models.Index(
                fields=["lease_until"], condition=models.Q(lease_until__isnull=False), name="leases"
            ),
            models.Index(
                fields=["run"], condition=models.Q(waits_for=A_REFERENCE), name="for_a_reference"
            ),
        ]


class Worker(models.Model):
    """A worker process, and when it last showed that it is alive."""

    name = models.CharField(max_length=MAX_NAME, unique=True)
    seen = models.DateTimeField()
