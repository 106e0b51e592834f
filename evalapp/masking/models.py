from django.db import models

from labeling.datasets.models import Dataset


class Policy(models.Model):
    """How a dataset is masked. A dataset with no policy gets these defaults."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    masks_traces = models.BooleanField(default=True)
    patterns = models.TextField(blank=True)  # one a line, as NAME=PATTERN
