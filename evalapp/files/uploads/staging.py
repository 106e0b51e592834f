"""Keeping an uploaded file until it is loaded: in the database, with a copy on the disk."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, NotRequired, TypedDict

from django.conf import settings
from django.utils import timezone

from evalapp.files.formats.text_file import UTF_8
from evalapp.files.models import Piece, Upload
from evalapp.files.rows.row_file import RowFile
from evalapp.masking.policy import masker_for_files
from labeling import sql
from labeling.accounts.models import User
from labeling.text.storable import make_storable

KEPT = timedelta(days=7)
_PIECE = 2**20


class Choices(TypedDict):
    dataset: str
    rag_version: str
    picked: bool
    mapping: NotRequired[dict[str, str | list[str]]]
    roles: NotRequired[dict[str, str]]
    encoding: NotRequired[str]
    sheet: NotRequired[str]
    chunk_separator: NotRequired[str]
    skip_bad: NotRequired[bool]
    mask: NotRequired[bool]
    sealed: NotRequired[str]  # the real choices of a sealed upload, encrypted


def row_file(path: Path, name: str, choices: Choices) -> RowFile:
    return RowFile(
        path,
        name,
        choices.get("mapping", {}),
        choices["rag_version"],
        choices.get("roles", {}),
        choices.get("encoding") or UTF_8,
        choices.get("sheet", ""),
        choices.get("chunk_separator", ""),
        masker_for_files(choices["dataset"]) if choices.get("mask") else None,
    )


def stage(
    path: Path, name: str, choices: Choices, owner: User, seal: Callable[[bytes], bytes] = bytes
) -> Upload:
    sweep()
    size = path.stat().st_size
    upload = owner.uploads.create(name=make_storable(name), size=size, choices=choices)
    with path.open("rb") as file, sql.synced_later():
        keep(upload, file, seal=seal)
    return upload


def keep(
    upload: Upload,
    file: IO[bytes],
    *,
    is_rejects: bool = False,
    seal: Callable[[bytes], bytes] = bytes,
) -> None:
    """Piece by piece, so that a large file keeps no annotator waiting."""
    for data in iter(partial(file.read, _PIECE), b""):
        upload.pieces.create(data=seal(data), is_rejects=is_rejects)


def content(upload: Upload, *, is_rejects: bool = False) -> Iterator[bytes]:
    pieces = upload.pieces.filter(is_rejects=is_rejects).order_by("pk")
    for pk in list(pieces.values_list("pk", flat=True)):
        yield from map(bytes, pieces.filter(pk=pk).values_list("data", flat=True))


def file_of(upload: Upload) -> RowFile:
    path = _folder() / upload.token.hex
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=_folder(), delete=False) as copy:
            copy.writelines(content(upload))
        Path(copy.name).replace(path)  # so that nobody reads half of it
    return row_file(path, upload.name, upload.choices)


def drop_file(upload: Upload, *, is_rejects: bool = False) -> None:
    for pk in list(upload.pieces.filter(is_rejects=is_rejects).values_list("pk", flat=True)):
        Piece.objects.filter(pk=pk).delete()
    if not is_rejects:
        (_folder() / upload.token.hex).unlink(missing_ok=True)


def discard(upload: Upload) -> None:
    drop_file(upload)
    upload.delete()


def sweep() -> None:
    idle = Upload.objects.filter(state__in=[Upload.State.HELD, Upload.State.DONE])
    for upload in idle.filter(created__lt=timezone.now() - KEPT):
        discard(upload)
    for path in _folder().iterdir():  # copies of what another machine loaded
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT.total_seconds():
                path.unlink()


def _folder() -> Path:
    (folder := Path(settings.HOME, "uploads")).mkdir(exist_ok=True)
    return folder
