"""One import or undoing at a time in each dataset."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from evalapp.home import lock
from labeling import sql
from labeling.datasets.models import Dataset

_IMPORTS = 1  # sets these apart from any other advisory locks


@contextmanager
def sole_importer(dataset: Dataset) -> Iterator[None]:
    """Either lock is freed when its holder dies. Only PostgreSQL has users on several machines."""
    with lock(settings.HOME, f"import-{dataset.pk}"):
        if connection.vendor != "postgresql":
            yield
            return
        sql.run("SELECT pg_advisory_lock(%s, %s)", _IMPORTS, dataset.pk)
        try:
            yield
        finally:
            sql.run("SELECT pg_advisory_unlock(%s, %s)", _IMPORTS, dataset.pk)
