"""Encrypts a trace's text while it waits for the spans that masking still needs.

A bare number is personal only if another text names it, and that text may be yet to come. A
placeholder could not be turned back if it never comes, so the text waits in encrypted form.
"""

import json
from typing import Any

from django.utils.crypto import salted_hmac

from evalapp.ciphers import cipher_for


class Seal:
    def __init__(self) -> None:
        self._cipher = cipher_for("evalapp waiting text")
        # The name is stored with each text. It tells which secret key opens it, but not the key.
        self.name = salted_hmac("evalapp seal name", "", algorithm="sha256").hexdigest()[:16]

    def close(self, document: object) -> str:
        return self._cipher.encrypt(json.dumps(document).encode()).decode()

    def open(self, sealed: str) -> Any:
        return json.loads(self._cipher.decrypt(sealed))
