"""Chooses the name of an account that a group has opened. Labels carry it, so it never changes."""

import re
from itertools import chain, count
from unicodedata import normalize

from django.db.models import Q, QuerySet

from labeling.accounts.models import User
from labeling.annotation.models import Label, Rating
from labeling.sign_on.visitor import Visitor

_LONGEST_NAME = 140  # This leaves room for a number.


def free_name(visitor: Visitor) -> str:
    """A name that no account has, and that no imported label carries."""
    names = _own_names(visitor) or ["person"]
    numbered = (f"{names[0]}-{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if not _is_taken(name))


def namesakes(visitor: Visitor) -> QuerySet[User]:
    """The accounts whose name suggests that they are this person's. That proves nothing."""
    stated = (visitor.username, visitor.stated_email, visitor.verified_email)
    names = {*stated, *(_before_at(name) for name in stated), *_own_names(visitor)}
    matches = Q(pk__in=[])
    for name in filter(None, names):
        matches |= Q(username__iexact=name)
    return User.objects.filter(matches).order_by("pk")


def _own_names(visitor: Visitor) -> list[str]:
    """Only a verified address becomes a name, because leads add people to datasets by name."""
    names = (
        _before_at(visitor.username),
        visitor.verified_email,
        _before_at(visitor.full_name),
        _before_at(visitor.stated_email),
    )
    return [usable for usable in map(_as_username, names) if usable]


def _before_at(text: str) -> str:
    return normalize("NFKC", text).partition("@")[0]


def _as_username(text: str) -> str:
    return re.sub(r"[^\w.@+-]+", ".", text).strip(".")[:_LONGEST_NAME]


def _is_taken(name: str) -> bool:
    return (
        User.objects.filter(username__iexact=name).exists()
        or Label.objects.filter(annotator__iexact=name).exists()
        or Rating.objects.filter(annotator__iexact=name).exists()
    )
