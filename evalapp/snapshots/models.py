"""Snapshots, and the values that each keeps of the records that can change.

Each `Kept` model stands beside one table of the product, and has a field for each column of that
table that can change. `tables.py` pairs them up.
"""

from django.db import models
from django.utils import timezone

from labeling.datasets.models import Dataset
from labeling.text.storable import MAX_NAME


class SnapshotQuerySet(models.QuerySet["Snapshot"]):
    def of(self, dataset: Dataset) -> "SnapshotQuerySet":
        return self.filter(dataset=dataset)


class Snapshot(models.Model):
    """A dataset as it was at one moment. It never changes."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=MAX_NAME)
    author = models.CharField(max_length=MAX_NAME)
    created = models.DateTimeField(default=timezone.now)
    counts = models.JSONField(default=dict)  # the fields of a `Counts`
    # These records are only ever added, so the snapshot has those up to an id.
    last_label = models.BigIntegerField(default=0)
    last_rating = models.BigIntegerField(default=0)
    last_claim_set = models.BigIntegerField(default=0)
    last_event = models.BigIntegerField(default=0)

    objects = SnapshotQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_snapshot")]

    def __str__(self) -> str:
        return self.name


class Kept(models.Model):
    """Says that a snapshot has one record of a table."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+", db_index=False)
    record = models.BigIntegerField()  # its primary key

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["snapshot", "record"], name="one_%(class)s")]


class KeptDataset(Kept):
    guidelines = models.TextField()
    extra_steps = models.JSONField()
    own_questions = models.JSONField(default=list)
    kind_renames = models.JSONField(default=dict)
    labels_per_row = models.SmallIntegerField()
    overlap_percent = models.SmallIntegerField()
    check_percent = models.SmallIntegerField()
    assisted = models.BooleanField()
    model_labelled = models.BooleanField()


class KeptImport(Kept):
    pass


class KeptRow(Kept):
    """A reference that is replaced goes into the row's history, so its text needs no copy."""

    reference_version = models.IntegerField()
    tags = models.JSONField()
    chunks_only = models.BooleanField(default=False)
    expected_tools = models.JSONField(null=True)


class KeptRowState(Kept):
    priority = models.SmallIntegerField()
    sampling = models.TextField()
    required = models.SmallIntegerField(null=True)
    claim_version = models.IntegerField()
    fixed_parts = models.JSONField()
    is_check = models.BooleanField()
    flag = models.TextField()
    exclusion = models.TextField()
    stage = models.TextField()
    is_blank = models.BooleanField()
    disputes = models.IntegerField()
    verdicts = models.JSONField()
    oracles = models.JSONField()
    kinds = models.JSONField(default=dict)


class KeptClaim(Kept):
    position = models.IntegerField(null=True)
    start = models.IntegerField(null=True)
    end = models.IntegerField(null=True)


class KeptLabel(Kept):
    """Only for a label on a reference, since an undo can give that reference a new number."""

    reference_version = models.IntegerField()


class KeptTurn(Kept):
    state = models.TextField()
    assigned = models.BooleanField()
    is_check = models.BooleanField()
    submits = models.IntegerField()
    seconds = models.FloatField(null=True)
    note = models.TextField()


class KeptUser(Kept):
    username = models.TextField()


class KeptRun(Kept):
    state = models.TextField()


class KeptScore(Kept):
    pin_id = models.BigIntegerField()  # A run that adapts to its judge moves its scores.
    reference_version = models.IntegerField(null=True)
    cost = models.FloatField(null=True)  # A judge's first prices also price its earlier scores.


class KeptPin(Kept):
    judge_changed = models.BooleanField()
    mark = models.TextField()


class KeptJudge(Kept):
    """These decide a cost, and which judge a gate's command names. A key is never copied."""

    name = models.TextField()
    kind = models.TextField()
    base_url = models.TextField()
    model = models.TextField()
    api_version = models.TextField()
    price_in = models.FloatField(null=True)
    price_out = models.FloatField(null=True)
    price_cached = models.FloatField(null=True)
    retired = models.BooleanField()
    temperature = models.FloatField(null=True)
    max_tokens = models.IntegerField(null=True)
    ragas_max_tokens = models.IntegerField(null=True)
    refuses = models.JSONField()
    unwrap_fences = models.BooleanField()
    strip_thinking = models.BooleanField()


class KeptCurrency(Kept):
    name = models.TextField()


class KeptMetricPrompts(Kept):
    pass


class KeptTrace(Kept):
    chance = models.FloatField(null=True)
    is_sampled = models.BooleanField()


class KeptBadAnswer(Kept):
    kind = models.TextField()
    bar = models.FloatField(null=True)


class KeptAimSetting(Kept):
    catch = models.FloatField()
    block = models.FloatField()


class KeptDeclinePhrases(Kept):
    phrases = models.JSONField()


class KeptPinSetting(Kept):
    direction = models.TextField()
    paired_with = models.TextField()
    is_hidden = models.BooleanField()


class KeptReview(Kept):
    pass


class KeptCalibration(Kept):
    pass


class KeptControl(Kept):
    pass
