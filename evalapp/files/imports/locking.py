"""The lock that lets one import or undo at a time work on a dataset."""

from contextlib import AbstractContextManager

from django.conf import settings
from django.db import connection
from filelock import Timeout

from evalapp.home import lock
from evalapp.work.locks import exclusively
from labeling import sql
from labeling.datasets.models import Dataset


def sole_importer(dataset: Dataset) -> AbstractContextManager[None]:
    return exclusively(_lock_name(dataset))


def has_an_importer(dataset: Dataset) -> bool:
    """Whether `sole_importer` would have to wait."""
    name = _lock_name(dataset)
    if connection.vendor == "postgresql":
        ((is_free,),) = sql.run("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", name)
        return not is_free
    try:
        with lock(settings.HOME, name).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _lock_name(dataset: Dataset) -> str:
    return f"import-{dataset.pk}"
