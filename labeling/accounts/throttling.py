"""Tells django-axes how to count wrong passwords, so that a guesser locks out nobody else.

Failures are counted for a name and an address. People behind one proxy or router can share an
address, so a browser that has signed in under a name before has a count of its own for that name.
The AXES_ settings name `counted_name`, `counted_address` and `failure_limit`.
"""

import ipaddress
import secrets
from datetime import timedelta
from typing import Any
from unicodedata import normalize

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from labeling.accounts.models import User
from labeling.text.storable import digest

TRIES_FROM_ONE_ADDRESS = 5
# A proxy that passes on a client's own X-Forwarded-For lets a guesser claim any address.
TRIES_FROM_ALL_ADDRESSES = 50
_BROWSER_COOKIE = "evalapp_browser"
_BROWSER_LIFE = timedelta(days=365)

Credentials = dict[str, Any] | None


def counted_name(request: HttpRequest, credentials: Credentials) -> str:
    name = _name_digest((credentials or request.POST).get("username") or "")
    browser = request.get_signed_cookie(_BROWSER_COOKIE, None, salt=name, max_age=_BROWSER_LIFE)
    return browser or name


def counted_address(request: HttpRequest) -> str | None:
    """A proxy may forward any text, and the database takes only an address."""
    try:
        return str(ipaddress.ip_address(request.META.get("REMOTE_ADDR", "").partition("%")[0]))
    except ValueError:
        return None


def failure_limit(request: HttpRequest, credentials: Credentials) -> int:
    recent = AccessAttempt.objects.filter(
        username=counted_name(request, credentials),
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME,
    )
    failures = recent.aggregate(total=Sum("failures_since_start", default=0))["total"]
    return 0 if failures >= TRIES_FROM_ALL_ADDRESSES else TRIES_FROM_ONE_ADDRESS


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    """The cookie grants no access. It is signed for this name, and so counts for no other."""
    response.set_signed_cookie(
        _BROWSER_COOKIE,
        secrets.token_hex(16),
        salt=_name_digest(user.username),
        max_age=_BROWSER_LIFE,
        path=reverse("sign_in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def clear_failures(user: User) -> None:
    reset(username=_name_digest(user.username))


def _name_digest(name: str) -> str:
    """Letter case does not matter. The name is hashed, since people type passwords there too."""
    return digest(normalize("NFKC", name).strip().upper().casefold())[:32]
