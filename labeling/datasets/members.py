"""Adds people to a dataset, and removes them."""

from django.db import transaction

from labeling.accounts.models import User
from labeling.accounts.people import add_user, end_links_made_by, require_active
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError

ONLY_AN_ADMIN_MAY_INVITE = "Only an admin can make a link to an account that is in use."


@transaction.atomic
def add_member(dataset: Dataset, user: User) -> None:
    require_active(user)
    if not dataset.members.contains(user):
        dataset.members.add(user)
        record(Kind.ACCESS, f"Made {user} a member, as {user.role}.", dataset)


@transaction.atomic
def add_member_named(dataset: Dataset, name: str, role: str) -> tuple[User, bool]:
    """Also says whether their account is new. Someone who has one already keeps their role."""
    known = User.objects.filter(username__iexact=name).first()
    member = known or add_user(name, role)
    add_member(dataset, member)
    return member, known is None


def remove_other_member(dataset: Dataset, user: User, *, by: User) -> None:
    if user == by:
        raise InputError("Another lead has to remove you.")
    remove_member(dataset, user)


@transaction.atomic
def remove_member(dataset: Dataset, user: User) -> None:
    """They also leave the datasets that hold copies of its rows."""
    user.datasets.remove(dataset, *dataset.derived.all())
    if not user.is_admin:
        end_links_made_by(user, among=dataset.members.all())
    record(Kind.ACCESS, f"Took {user} off the team.", dataset)
