"""Bearer tokens, for the API and for traces."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from labeling.accounts.models import Token, User
from labeling.accounts.people import require_active
from labeling.audit.log import Kind, record
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME, digest

PREFIX = "evalapp_"  # so that a secret scanner, or a person, knows a leaked one
USE_NOTED_EVERY = timedelta(minutes=1)  # or every read would wait to write


def add_token(user: User, name: str = "") -> str:
    """The secret, which cannot be shown again."""
    if len(name) > MAX_NAME:
        raise InputError(f"A token's name takes at most {MAX_NAME} characters.")
    require_active(user)
    secret = PREFIX + secrets.token_urlsafe(32)
    token = user.tokens.create(name=name, digest=digest(secret))
    record(Kind.ACCESS, f"Made token {token.pk} for {user}.")
    return secret


def revoke(token: Token) -> None:
    record(Kind.ACCESS, f"Revoked token {token.pk} of {token.user}.")
    token.delete()


def user_of_token(secret: str) -> User | None:
    tokens = Token.objects.filter(digest=digest(secret), user__is_active=True)
    token = tokens.select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used is None or now - token.last_used > USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token.user


def revocable_by(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_admin else user.tokens.all()
