"""Encrypts a trace's text while it waits for the spans that masking still needs.

A bare number is personal only if another text names it, and that text may be yet to come. A
placeholder could not be turned back if it never comes, so the text waits in encrypted form.
"""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


class Seal:
    def __init__(self) -> None:
        key = salted_hmac("evalapp waiting text", "", algorithm="sha256").digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))
        # The name is stored with each text. It tells which secret key opens it, but not the key.
        self.name = salted_hmac("evalapp seal name", "", algorithm="sha256").hexdigest()[:16]

    def close(self, document: object) -> str:
        return self._cipher.encrypt(json.dumps(document).encode()).decode()

    def open(self, sealed: str) -> Any:
        return json.loads(self._cipher.decrypt(sealed))
