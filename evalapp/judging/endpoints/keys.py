"""Encrypts a judge's key for the database, with the installation's secret."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode()


def decrypt(stored: str) -> str | None:
    """None if it was encrypted with another secret."""
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        return None


def is_usable(key: str) -> bool:
    """Whether it can go into a header."""
    return bool(key) and key.isascii() and key.isprintable()


def _cipher() -> Fernet:
    secret = salted_hmac("evalapp judge keys", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(secret))
