"""Datasets, their imports and their rows."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from labeling.accounts.models import User
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME

MAX_LABELS_PER_ROW = 9


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def open_to(self, user: User) -> "DatasetQuerySet":
        return self.all() if user.is_admin else self.filter(members=user)


class Dataset(models.Model):
    name = models.CharField(max_length=MAX_NAME, unique=True)
    members = models.ManyToManyField(User, related_name="datasets")
    created = models.DateTimeField(auto_now_add=True)
    archived = models.DateTimeField(null=True)
    # The dataset that this one's rows were made from, if there is one.
    source = models.ForeignKey("self", models.SET_NULL, null=True, related_name="derived")

    guidelines = models.TextField(blank=True)
    extra_steps = models.JSONField(default=list, blank=True)  # asked after the claims
    labels_per_row = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(MAX_LABELS_PER_ROW)]
    )
    # The share of the rows that need `labels_per_row`. The others need one label.
    overlap_percent = models.PositiveSmallIntegerField(
        default=100, validators=[MaxValueValidator(100)]
    )
    check_percent = models.PositiveSmallIntegerField(default=10, validators=[MaxValueValidator(50)])
    assisted = models.BooleanField(default=False)
    model_labelled = models.BooleanField(default=False)

    objects = DatasetQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def oracle_name(self) -> str:
        return "model-labelled oracle" if self.model_labelled else "human oracle"

    def require_open(self) -> None:
        if self.archived:
            raise InputError(f"{self} is archived, and cannot be changed. A lead can reopen it.")

    def rag_versions(self) -> list[str]:
        named = Row.objects.of(self).exclude(rag_version="").order_by("rag_version")
        return list(named.values_list("rag_version", flat=True).distinct())


class Import(models.Model):
    """Rows arrive in short batches, and stay hidden until one update publishes them all."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="imports")
    file_name = models.TextField()
    published = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)


class RowQuerySet(models.QuerySet["Row"]):
    def of(self, dataset: Dataset) -> "RowQuerySet":
        return self.filter(dataset=dataset, imported_by__published=True)


class Row(models.Model):
    """Only the reference and the tags ever change: other text that differs is another row."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="rows")
    key = models.CharField(max_length=MAX_NAME)  # the `id` of the row format
    digest = models.CharField(max_length=64)
    question_digest = models.CharField(max_length=16)
    rag_version = models.CharField(max_length=MAX_NAME, blank=True)
    reference_version = models.PositiveIntegerField(default=0)
    tags = models.JSONField(default=dict)
    # Long text comes last, because SQLite reads a record from the front.
    question = models.TextField()
    answer = models.TextField(blank=True)
    reference = models.TextField(blank=True)
    contexts = models.JSONField(default=list)
    unscored_context = models.JSONField(default=list)  # earlier turns and tool calls

    objects = RowQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "digest"], name="one_row")]
        indexes = [
            models.Index(fields=["dataset", "key"]),
            models.Index(fields=["dataset", "rag_version"]),
            models.Index(fields=["question_digest"]),
        ]

    @property
    def tag_list(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.tags.items()]
