"""What django-axes needs to know of names, to throttle the guessing of a password."""

from typing import Any
from unicodedata import normalize

from axes.utils import reset
from django.http import HttpRequest

from labeling.accounts.models import User
from labeling.text.storable import digest


def counted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return _key((credentials or request.POST).get("username") or "")


def forgive(user: User) -> None:
    reset(username=_key(user.username))


def _key(name: str) -> str:
    """The same in any letter case. A digest, since people type their password there too."""
    return digest(normalize("NFKC", name).strip().upper().casefold())[:32]
