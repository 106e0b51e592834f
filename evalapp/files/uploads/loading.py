"""Importing an upload: at once if it is small, and otherwise in a worker."""

import logging
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from typing import Any

from evalapp.files.formats.entries import Entry
from evalapp.files.imports import rejects
from evalapp.files.imports.checking import Progress
from evalapp.files.imports.importing import Imported, import_file
from evalapp.files.models import Upload
from evalapp.files.rows.row_file import RowFile
from evalapp.files.uploads import staging
from evalapp.files.uploads.read_apart import read_apart
from evalapp.work import leases
from evalapp.work.leases import LeaseLost
from evalapp.work.outages import OUTAGE
from evalapp.work.tasks import TaskName, wake_for
from labeling.errors import InputError
from labeling.text.storable import make_storable

LARGE = 2 * 2**20  # An upload of more bytes than this is left to a worker.
MAX_WARNINGS = 50
_NOTED_EVERY = 0.5  # seconds

log = logging.getLogger(__name__)


def start(upload: Upload) -> None:
    held = Upload.objects.filter(pk=upload.pk, state=Upload.State.HELD)
    held.update(state=Upload.State.QUEUED, error="", lapses=0, done=0, total=None)
    if upload.size > LARGE:
        wake_for(TaskName.IMPORTS)
    elif taken := leases.take(Upload, pk=upload.pk):
        _load(taken, in_web_process=True)
    upload.refresh_from_db()


def cancel(upload: Upload) -> None:
    """The worker notices the cancel at its next batch, and takes back what it has stored."""
    live = Upload.objects.filter(state__in=[Upload.State.QUEUED, Upload.State.WORKING])
    live.filter(pk=upload.pk).update(state=Upload.State.HELD, error="The import was cancelled.")


def an_upload_waits() -> bool:
    return leases.free_tasks(Upload).exists()


def load_uploads() -> None:
    while upload := leases.take(Upload):
        _load(upload, in_web_process=False)


def _load(upload: Upload, *, in_web_process: bool) -> None:
    outcome: dict[str, Any] = {}
    with leases.holding(upload):
        try:
            file = staging.file_of(upload)
            with read_apart(file) if in_web_process else nullcontext(file) as readable:
                imported = _import(upload, readable, outcome)
        except (LeaseLost, *OUTAGE):  # The file is not at fault, so the next worker tries again.
            raise
        except Exception as error:
            leases.update(upload, state=Upload.State.HELD, error=_error_message(error))
            return
        outcome.update(summary=str(imported), warnings=imported.warnings[:MAX_WARNINGS])
        # The rows are published, so the upload is done even if its owner has just cancelled it.
        Upload.objects.filter(pk=upload.pk, attempt=upload.attempt).update(
            state=Upload.State.DONE, dataset=imported.dataset, outcome=outcome, error=""
        )
        staging.drop_file(upload)


def _import(upload: Upload, file: RowFile, outcome: dict[str, Any]) -> Imported:
    if upload.lapses >= leases.MAX_LAPSES:
        raise InputError(f"{upload.lapses} workers died on this file. Try it in smaller parts.")
    choices: staging.Choices = upload.choices
    return import_file(
        file,
        choices["dataset"],
        picked=choices["picked"],
        by=upload.owner,
        keep_rejects=partial(_keep_rejects, upload, outcome) if choices.get("skip_bad") else None,
        progress=_progress_recorder(upload),
    )


def _error_message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(make_storable(str(error)))
    log.exception("An import failed.")
    return f"The import failed with {type(error).__name__}. The log has the details."


def _progress_recorder(upload: Upload) -> Progress:
    last_noted = 0.0

    def note(done: int, total: int | None) -> None:
        nonlocal last_noted
        if done == total or time.monotonic() > last_noted + _NOTED_EVERY:
            leases.update(upload, done=done, total=total)
            last_noted = time.monotonic()

    return note


def _keep_rejects(upload: Upload, outcome: dict[str, Any], rejected: list[Entry]) -> None:
    staging.drop_file(upload, is_rejects=True)  # An earlier attempt may have left some.
    if not rejected:
        return
    is_table = rejected[0].is_cells
    outcome.update(
        problems=rejects.describe_problems(rejected), extension="csv" if is_table else "jsonl"
    )
    write = rejects.write_csv if is_table else rejects.write_jsonl
    with tempfile.TemporaryFile() as file:
        write(rejected, file)
        file.seek(0)
        staging.store_pieces(upload, file, is_rejects=True)
