"""One import or undoing at a time in each dataset."""

from contextlib import AbstractContextManager

from evalapp.locks import exclusively
from labeling.datasets.models import Dataset


def sole_importer(dataset: Dataset) -> AbstractContextManager[None]:
    return exclusively(f"import-{dataset.pk}")
