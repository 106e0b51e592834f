"""Encrypts a judge's key for the database, with the installation's secret."""

from cryptography.fernet import InvalidToken

from evalapp.ciphers import cipher_for

_PURPOSE = "evalapp judge keys"


def encrypt(key: str) -> str:
    return cipher_for(_PURPOSE).encrypt(key.encode()).decode()


def decrypt(stored: str) -> str | None:
    """None if it was encrypted with another secret."""
    try:
        return cipher_for(_PURPOSE).decrypt(stored).decode()
    except InvalidToken:
        return None


def is_usable(key: str) -> bool:
    """Whether it can go into a header."""
    return bool(key) and key.isascii() and key.isprintable()
