"""Bearer tokens, for the API and for traces."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from labeling.accounts.models import Identity, Token, User
from labeling.accounts.people import require_active
from labeling.audit.log import Kind, record
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME, digest

PREFIX = "evalapp_"  # A secret scanner or a person can tell a leaked token by it.
USE_NOTED_EVERY = timedelta(minutes=1)  # Noting each use would make every read wait to write.
DEFAULT_DAYS = 90


class TokenExpired(Exception):
    """Its message is for whoever sent the token."""


def add_token(user: User, name: str = "", days: int | None = DEFAULT_DAYS) -> str:
    """The secret, which cannot be shown again. Without `days`, the token never expires."""
    if len(name) > MAX_NAME:
        raise InputError(f"A token's name takes at most {MAX_NAME} characters.")
    require_active(user)
    secret = PREFIX + secrets.token_urlsafe(32)
    expires = None if days is None else timezone.now() + timedelta(days=days)
    token = user.tokens.create(name=name, digest=digest(secret), expires=expires)
    record(Kind.ACCESS, f"Made token {token.pk} for {user}.")
    return secret


def revoke(token: Token) -> None:
    record(Kind.ACCESS, f"Revoked token {token.pk} of {token.user}.")
    token.delete()


def revoke_all(user: User) -> int:
    tokens = list(user.tokens.order_by("pk"))
    for token in tokens:
        revoke(token)
    return len(tokens)


def user_of_token(secret: str) -> User | None:
    tokens = Token.objects.filter(digest=digest(secret), user__is_active=True)
    suspended = Identity.objects.filter(suspended__isnull=False).values("user")
    token = tokens.exclude(user__in=suspended).select_related("user").first()
    if token is None:
        return None
    if token.has_expired:
        raise TokenExpired(f"The token expired on {token.expires:%Y-%m-%d}. Make a new one.")
    now = timezone.now()
    if token.last_used is None or now - token.last_used > USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token.user


def revocable_by(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_admin else user.tokens.all()
