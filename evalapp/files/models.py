import uuid

from django.db import models

from evalapp.judging.models import Judge
from labeling.accounts.models import User
from labeling.datasets.models import Dataset, Import
from labeling.text.storable import MAX_NAME


class Receipt(models.Model):
    """What an import did beside adding its rows."""

    of = models.OneToOneField(Import, models.CASCADE, primary_key=True, related_name="receipt")
    author = models.CharField(max_length=MAX_NAME, blank=True)  # empty for a command
    updated = models.IntegerField(default=0)
    labels = models.IntegerField(default=0)  # that came with its rows
    scores = models.JSONField(default=list)  # the ids of those that it gave to earlier rows
    warnings = models.JSONField(default=list)


class Task(models.Model):
    """Work for a worker's chore, which holds it by a lease."""

    class State(models.TextChoices):
        HELD = "held"  # until its owner starts it
        QUEUED = "queued"
        WORKING = "working"
        DONE = "done"

    state = models.CharField(max_length=10, choices=State, default=State.HELD, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    lapses = models.PositiveIntegerField(default=0)  # attempts whose worker went silent
    lease_until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_live(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.WORKING)


class Upload(Task):
    """A file on its way in. After a refusal it is held again, so that its owner can try again."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="uploads")
    token = models.UUIDField(default=uuid.uuid4)  # names its copy on a machine's disk
    name = models.TextField()
    size = models.BigIntegerField()
    choices = models.JSONField(default=dict)  # a `Choices`
    created = models.DateTimeField(auto_now_add=True)

    done = models.PositiveIntegerField(default=0)  # rows checked or, once there is a total, stored
    total = models.PositiveIntegerField(null=True)
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="+")
    outcome = models.JSONField(default=dict)  # summary, warnings and problems


class Piece(models.Model):
    """Part of an upload, or of its rejected rows. A worker may be on another machine."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    is_rejects = models.BooleanField(default=False)
    data = models.BinaryField()


class QuestionSet(models.Model):
    """Questions that a judge drafts from documents, for a team that has no dataset yet."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="question_sets")
    name = models.CharField(max_length=MAX_NAME)
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+")
    guidance = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)


class Passage(Task):
    """One request to the judge."""

    question_set = models.ForeignKey(QuestionSet, models.CASCADE, related_name="passages")
    wanted = models.PositiveSmallIntegerField()
    cost = models.FloatField(null=True, default=0)  # null if a price or a count is unknown
    text = models.TextField()

    class Meta:
        ordering = ["pk"]


class Question(models.Model):
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="questions")
    drafted_by = models.CharField(max_length=MAX_NAME)  # the judge's model
    accepted = models.BooleanField(default=False)
    edited = models.BooleanField(default=False)
    text = models.TextField()
    reference = models.TextField(blank=True)

    class Meta:
        ordering = ["passage", "pk"]
