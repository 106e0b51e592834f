"""Adds people to a dataset, and removes them."""

from django.db import transaction

from labeling.accounts.models import User
from labeling.accounts.people import require_active
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset


@transaction.atomic
def add_member(dataset: Dataset, user: User) -> None:
    require_active(user)
    if not dataset.members.contains(user):
        dataset.members.add(user)
        record(Kind.ACCESS, f"Made {user} a member, as {user.role}.", dataset)


@transaction.atomic
def remove_member(dataset: Dataset, user: User) -> None:
    """They also leave the datasets that hold copies of its rows."""
    user.datasets.remove(dataset, *dataset.derived.all())
    record(Kind.ACCESS, f"Took {user} off the team.", dataset)
