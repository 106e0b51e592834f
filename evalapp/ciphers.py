"""Derives a cipher from the installation's secret key."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def cipher_for(purpose: str) -> Fernet:
    """Each purpose has a key of its own. Rewording a purpose makes stored texts unreadable."""
    key = salted_hmac(purpose, "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
