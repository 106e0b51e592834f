"""Checks that the person who is signed in has the role that a page needs."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from labeling.accounts.models import User


class SignedInRequest(HttpRequest):
    """What a view gets once the middleware has let the request through."""

    user: User
    htmx: HtmxDetails


def require_lead(user: User) -> None:
    if not user.is_lead:
        raise PermissionDenied("This page is for leads.")


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise PermissionDenied("This page is for admins.")
