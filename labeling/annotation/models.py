"""Claims, labels, turns and the state of each row."""

from django.db import models
from django.utils import timezone

from labeling.accounts.models import User
from labeling.datasets.models import Dataset, Import, Row
from labeling.text.storable import MAX_NAME


class Stage(models.TextChoices):
    WAITING = "waiting", "Needs labels"
    HELD = "held", "Not queued"
    DISPUTED = "disputed"
    DONE = "done", "Labelled"
    EMPTY = "empty", "Nothing to label"
    FLAGGED = "flagged"
    EXCLUDED = "excluded"


class Sampling(models.TextChoices):
    """How a row came by its labels, which decides whether it counts in headline figures."""

    UNREACHED = "unreached"
    IN_TURN = "in_turn"
    PICKED = "picked"
    HELD = "held"  # The row is in no sample, and is queued only if a lead puts it first.


class RowStateQuerySet(models.QuerySet["RowState"]):
    def of(self, dataset: Dataset) -> "RowStateQuerySet":
        return self.filter(dataset=dataset, imported_by__published=True)


class RowState(models.Model):
    """Where a row stands. Narrow, so that the queue and the comparison never read row text."""

    row = models.OneToOneField(Row, models.CASCADE, primary_key=True, related_name="state")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="+")
    rank = models.BigIntegerField()  # The row's place in the queue's random order.
    priority = models.PositiveSmallIntegerField(default=0)
    # From 0 to 99. Below the dataset's `overlap_percent`, the row needs `labels_per_row` labels.
    draw = models.PositiveSmallIntegerField()
    sampling = models.CharField(max_length=10, choices=Sampling, default=Sampling.UNREACHED)
    required = models.PositiveSmallIntegerField(null=True)  # It overrides the dataset's setting.
    claim_version = models.PositiveIntegerField(default=0)
    fixed_parts = models.JSONField(default=list)  # Only a lead can change these parts' claims.
    is_check = models.BooleanField(default=False)
    is_practice = models.BooleanField(default=False)
    flag = models.TextField(blank=True)
    exclusion = models.TextField(blank=True)
    is_stale = models.BooleanField(default=False)  # The row has to be settled again.

    # The rest follows from the labels. `Ledger.settle` writes it.
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    is_blank = models.BooleanField(default=True)  # no claim, label or rating yet
    places = models.PositiveSmallIntegerField(default=0)  # how many may label it now
    # The names of those who have given it every label that they can, while it waits for others.
    # Each stands between two spaces, so that any database can look for one.
    finished_by = models.TextField(blank=True, default="")
    disputes = models.PositiveIntegerField(default=0)
    verdicts = models.JSONField(default=list)  # of the answer's claims; null where disputed
    oracles = models.JSONField(default=dict)
    kinds = models.JSONField(default=dict)  # The kinds of error that count, as given, by step.
    revision = models.PositiveIntegerField(default=0)  # grows with any change, for caches

    objects = RowStateQuerySet.as_manager()

    class Meta:
        indexes = [
            # These two end in the import, so that counting or listing the published rows reads
            # nothing but an index.
            models.Index(
                fields=[
                    "dataset",
                    "stage",
                    "finished_by",
                    "-priority",
                    "rank",
                    "row",
                    "imported_by",
                ],
                name="queue",
            ),
            models.Index(fields=["dataset", "row", "imported_by"], name="rows_in_order"),
            models.Index(
                fields=["dataset", "rank"], condition=models.Q(disputes__gt=0), name="disputed_rows"
            ),
            models.Index(
                fields=["dataset", "rank"], condition=models.Q(is_check=True), name="check_rows"
            ),
            models.Index(
                fields=["dataset"], condition=models.Q(is_practice=True), name="practice_rows"
            ),
            models.Index(fields=["dataset"], condition=models.Q(is_stale=True), name="stale_rows"),
        ]


class Claim(models.Model):
    """Keeps its identity, and so its labels, in every version in which its text is the same."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="claims")
    part = models.CharField(max_length=10)
    position = models.PositiveIntegerField(null=True)  # null when it is not in the current set
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    text = models.TextField()


class ClaimSet(models.Model):
    """One version of the claims of a row's answer or reference, as it read at the time."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="claim_sets")
    version = models.PositiveIntegerField()
    part = models.CharField(max_length=10)
    texts = models.JSONField()
    author = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    blind = models.BooleanField(default=True)
    created = models.DateTimeField(default=timezone.now)


class Source(models.TextChoices):
    HUMAN = "human"
    MODEL = "model"


class Origin(models.TextChoices):
    LABELLED = "labelled"
    IMPORTED = "imported"
    CARRIED = "carried"  # from a row of another RAG version
    DRAFTED = "drafted"  # by a judge


class Label(models.Model):
    """One verdict on a claim, on a chunk or, with neither, on the row. Never changed or deleted."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="labels")
    step = models.CharField(max_length=50)  # a key of the `steps` of the dataset's catalogue
    claim = models.ForeignKey(Claim, models.CASCADE, null=True, related_name="labels")
    chunk = models.PositiveIntegerField(null=True)
    verdict = models.CharField(max_length=20)
    annotator = models.CharField(max_length=MAX_NAME)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    source = models.CharField(max_length=10, choices=Source, default=Source.HUMAN)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.LABELLED)
    is_decision = models.BooleanField(default=False)
    blind = models.BooleanField(default=True)
    assisted = models.BooleanField(default=False)
    late = models.BooleanField(default=False)
    reference_version = models.PositiveIntegerField(default=0)
    # It was given against the chunks alone, and the row's tools' results are sources by now.
    chunks_only = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    evidence = models.JSONField(null=True)  # chunk, start, end, text and origin
    note = models.TextField(blank=True)
    # The kinds of error as they were given. Null without any, which keeps their index small.
    kinds = models.JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["row"], condition=models.Q(kinds__isnull=False), name="labels_with_kinds"
            )
        ]

    @property
    def content(self) -> tuple[str, object, str, object]:
        """All that its author said. A label that differs in any of it is a change."""
        return self.verdict, self.evidence, self.note, self.kinds

    @property
    def marks(self) -> list[str]:
        """What a reader should know before they trust it."""
        marks = {
            "decision": self.is_decision,
            "by a model": self.source == Source.MODEL,
            "carried over": self.origin == Origin.CARRIED,
            "not blind": not self.blind,
            "assisted": self.assisted,
            "after the lease": self.late,
        }
        return [mark for mark, applies in marks.items() if applies]


class Rating(models.Model):
    """An imported rating of a whole row: one of the row format's `human_scores`."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="ratings")
    annotator = models.CharField(max_length=MAX_NAME)
    metric = models.CharField(max_length=MAX_NAME)
    value = models.FloatField()


class Turn(models.Model):
    """Records that a row was handed to a person. An annotator can open only such rows."""

    class State(models.TextChoices):
        """What happened last. `turns.standing` says whether the row waits for the person."""

        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"

    row = models.ForeignKey(Row, models.CASCADE, related_name="turns", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="turns", db_index=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    lease_until = models.DateTimeField(null=True)
    assigned = models.BooleanField(default=False)
    is_check = models.BooleanField(default=False)
    assisted = models.BooleanField(default=False)
    submits = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(null=True)  # of work, up to the first submit
    closed = models.DateTimeField(null=True)  # when it was last submitted, skipped or flagged
    note = models.TextField(blank=True)
    draft = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["row", "user"], name="one_turn")]
        indexes = [
            models.Index(fields=["dataset", "user", "state", "id", "submits"], name="own_turns"),
            models.Index(
                fields=["user", "dataset", "closed"],
                condition=models.Q(closed__isnull=False),
                name="closed_turns",
            ),
            models.Index(
                fields=["dataset", "user", "state", "lease_until"],
                condition=models.Q(lease_until__isnull=False),
                name="leased_turns",
            ),
            models.Index(
                fields=["dataset", "user", "state", "id"],
                condition=models.Q(assigned=True),
                name="assigned_turns",
            ),
            models.Index(
                fields=["dataset", "user"], condition=models.Q(is_check=True), name="check_turns"
            ),
        ]


class Event(models.Model):
    """The part of a row's history that is neither a label nor a claim set."""

    class Kind(models.TextChoices):
        SKIPPED = "skipped"
        FLAGGED = "flagged"
        UNFLAGGED = "unflagged", "Cleared the flag"
        NOTED = "noted"
        EXCLUDED = "excluded"
        INCLUDED = "included", "Included again"
        REFERENCE = "reference", "Replaced this reference"

    row = models.ForeignKey(Row, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    author = models.CharField(max_length=MAX_NAME)
    text = models.TextField(blank=True)
    blind = models.BooleanField(default=True)  # of an exclusion
    created = models.DateTimeField(default=timezone.now)


class Practised(models.Model):
    """This person has finished or skipped the dataset's practice."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_practice")]


class Exposure(models.Model):
    """This person saw the row's scores, or practised on it, so later labels are not blind."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["row", "user"], name="one_exposure")]
