"""Writes an export as an HTTP download, and notes that its reader has seen the scores in it."""

import io
import tempfile
from typing import IO

from django.http import FileResponse
from django.utils.text import slugify

from evalapp.files.exports.export_process import write_apart
from evalapp.files.exports.exporting import (
    FORMATS,
    check_options,
    record_export,
    rows_with_scores_in,
)
from evalapp.files.exports.selection import Options, Selection
from labeling.accounts.models import User
from labeling.annotation.labels.exposure import saw_scores
from labeling.datasets.models import Dataset
from labeling.errors import InputError

LARGE = 400  # Up to this many rows are written in less time than another process takes to start.
_MAX_READ = 2**17  # bytes


class _SmallReads(io.BufferedRandom):
    """Caps each read. waitress asks for megabytes, and each of its threads would keep as much."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(None if size is None else min(size, _MAX_READ))


def file_to_send() -> IO[bytes]:
    """A temporary file for a `FileResponse`, which closes it."""
    return _SmallReads(tempfile.TemporaryFile(buffering=0))


def write_export(dataset: Dataset, format_name: str, options: Options, out: IO[bytes]) -> Selection:
    check_options(format_name, options)
    selection = Selection(dataset, options)
    if len(selection.row_ids) > LARGE:
        write_apart(format_name, selection, out)
    else:
        FORMATS[format_name].write(selection, out)
    return selection


def as_download(user: User, dataset: Dataset, format_name: str, options: Options) -> FileResponse:
    out = file_to_send()
    try:
        selection = write_export(dataset, format_name, options, out)
    except InputError:
        out.close()
        raise
    saw_scores(user, rows_with_scores_in(selection, format_name))
    record_export(selection, format_name)
    out.seek(0)
    name = file_name_for(dataset, format_name, options)
    content_type = FORMATS[format_name].content_type
    return FileResponse(out, as_attachment=True, filename=name, content_type=content_type)


def file_name_for(dataset: Dataset, format_name: str, options: Options) -> str:
    extension = FORMATS[format_name].extension
    kind = "" if format_name == extension else format_name
    words = f"{dataset.name} {options.snapshot} {options.filters.get('rag_version', '')} {kind}"
    return f"{slugify(words, allow_unicode=True) or 'dataset'}.{extension}"
