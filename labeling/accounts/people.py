"""Adding people, and the one-time links that let them in."""

import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from labeling.accounts.models import Link, User
from labeling.errors import InputError
from labeling.text.storable import digest

LINK_LIFE = timedelta(days=7)


def add_user(name: str, role: str, password: str | None = None) -> User:
    user = User(username=name.strip(), role=role)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"Cannot add {name!r}: {error.messages[0]}") from error
    user.save()
    return user


def user_named(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise InputError(f"There is nobody named {name!r}.")


@transaction.atomic
def make_link(user: User, purpose: Link.Purpose, made_by: User | None = None) -> str:
    """The path of a new link. The person's earlier links of that purpose stop working."""
    secret = secrets.token_urlsafe(24)
    user.links.filter(purpose=purpose).delete()
    user.links.create(
        purpose=purpose, digest=digest(secret), expires=timezone.now() + LINK_LIFE, made_by=made_by
    )
    return reverse(f"{purpose}_link", args=[secret])


def find_link(secret: str, purpose: Link.Purpose) -> Link | None:
    return Link.objects.filter(
        digest=digest(secret), purpose=purpose, expires__gt=timezone.now(), user__is_active=True
    ).first()


def use_link(link: Link) -> bool:
    """True for exactly one of any number of racing callers."""
    deleted, _ = Link.objects.filter(pk=link.pk).delete()
    return deleted > 0


def may_invite_again(by: User, user: User) -> bool:
    """A link takes over its account, so a lead may only replace their own unused invitation."""
    return by.is_admin or user.links.filter(purpose=Link.Purpose.INVITATION, made_by=by).exists()
