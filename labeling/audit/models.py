"""The entries of the audit log."""

from django.db import models
from django.utils import timezone

from labeling.text.storable import MAX_NAME


class Entry(models.Model):
    """Never changed or deleted. It points at nothing, so that it outlives all that it names."""

    class Kind(models.TextChoices):
        DECISION = "decision"
        ACCESS = "access"
        EXPORT = "export"
        DELETION = "deletion"
        SETTING = "setting"

    time = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=MAX_NAME)
    kind = models.CharField(max_length=10, choices=Kind)
    dataset_id = models.BigIntegerField(null=True, db_index=True)
    dataset_name = models.CharField(max_length=MAX_NAME, blank=True)
    text = models.TextField()  # no row text, score or secret

    class Meta:
        ordering = ["-pk"]
