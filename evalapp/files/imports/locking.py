"""The lock that lets one import or undo at a time work on a dataset."""

from contextlib import AbstractContextManager

from evalapp.work.locks import exclusively, is_held
from labeling.datasets.models import Dataset


def sole_importer(dataset: Dataset) -> AbstractContextManager[None]:
    return exclusively(_lock_name(dataset))


def has_an_importer(dataset: Dataset) -> bool:
    """Whether `sole_importer` would have to wait."""
    return is_held(_lock_name(dataset))


def _lock_name(dataset: Dataset) -> str:
    return f"import-{dataset.pk}"
