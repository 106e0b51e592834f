"""Encrypts ("seals") an upload that is to be masked. Only its owner's browser has the key.

The preview can thus read the file again with another mapping, encoding or sheet, while neither
the database, nor a backup, nor the data folder ever holds its text.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from evalapp.files.models import Upload
from evalapp.files.rows.row_file import RowFile
from evalapp.files.uploads import staging
from evalapp.files.uploads.staging import Choices
from labeling.accounts.models import User


def is_sealed(upload: Upload) -> bool:
    return "sealed" in upload.choices


class Seal:
    """The key of one upload. Without an argument, it makes a new key."""

    def __init__(self, key: str | None = None) -> None:
        self._key = key or Fernet.generate_key().decode()
        self._cipher = Fernet(self._key)

    @classmethod
    def of(cls, request: HttpRequest, upload: Upload) -> "Seal | None":
        """None if this browser does not have the upload's key."""
        try:
            seal = cls(request.COOKIES[_cookie_name(upload)])
            seal.choices_of(upload)
        except (KeyError, ValueError, InvalidToken):
            return None
        return seal

    def set_cookie(self, response: HttpResponse, upload: Upload) -> None:
        response.set_cookie(
            _cookie_name(upload),
            self._key,
            max_age=staging.KEPT_FOR,
            path=reverse("upload_page", args=[upload.pk]),
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )

    def stage(self, file: RowFile, choices: Choices, owner: User) -> Upload:
        return staging.stage(
            file.path, file.shown_name, self.seal_choices(choices), owner, self._cipher.encrypt
        )

    def seal_choices(self, choices: Choices) -> Choices:
        """Choices name the file's columns and sheets, which may themselves be personal."""
        token = self._cipher.encrypt(json.dumps(choices).encode()).decode()
        return Choices(
            dataset=choices["dataset"], rag_version="", picked=False, mask=True, sealed=token
        )

    def choices_of(self, upload: Upload) -> Choices:
        choices: Choices = json.loads(self._cipher.decrypt(upload.choices["sealed"]))
        return choices

    @contextmanager
    def opened(self, upload: Upload) -> Iterator[RowFile]:
        """Decrypts the upload into a temporary file, which is deleted when the block ends."""
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(map(self._cipher.decrypt, staging.read_pieces(upload)))
            file.flush()
            yield staging.row_file(Path(file.name), upload.name, self.choices_of(upload))


def _cookie_name(upload: Upload) -> str:
    return f"evalapp_upload_{upload.token.hex}"
