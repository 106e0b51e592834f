"""Writes an export as an HTTP download, and notes that its reader has seen the scores in it."""

import io
import tempfile
from collections.abc import Sequence
from functools import partial
from typing import IO

from django.http import FileResponse
from django.utils.text import slugify

from evalapp.files.apart import start_fork_server
from evalapp.files.exports.export_process import write_apart
from evalapp.files.exports.exporting import (
    FORMATS,
    check_options,
    record_export,
    rows_with_scores_in,
)
from evalapp.files.exports.selection import Options, Selection, batches_of
from evalapp.judging.runs.selecting import filter_states
from evalapp.snapshots.reading import as_of
from labeling.accounts.models import User
from labeling.annotation.labels.exposure import saw_scores
from labeling.datasets.models import Dataset, Row

LARGE = 400  # rows. An export of no more than these is not worth starting the fork server for.
_MAX_READ = 2**17  # bytes


class _SmallReads(io.BufferedRandom):
    """Caps each read. waitress asks for megabytes, and each of its threads would keep as much."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(None if size is None else min(size, _MAX_READ))


def file_to_send() -> IO[bytes]:
    """A temporary file for a `FileResponse`, which closes it."""
    return _SmallReads(tempfile.TemporaryFile(buffering=0))


def write_export(
    dataset: Dataset, format_name: str, options: Options, out: IO[bytes], reader: User | None = None
) -> Sequence[int]:
    """Returns the ids of the rows whose scores it shows, and notes that `reader` has seen them."""
    check_options(format_name, options)
    write = partial(_write, dataset, format_name, options, reader)
    return write_apart(write, out) if _is_large(dataset, options) else write(out)


def prepare_for_large_exports() -> None:
    """Spares the first large download its wait, unless all datasets together are too small."""
    if Row.objects.order_by()[LARGE:].exists():
        start_fork_server()


def _is_large(dataset: Dataset, options: Options) -> bool:
    """A slice does not count, since finding its rows takes reading all the others too."""
    with as_of(dataset, options.snapshot) as shown:
        states = filter_states(shown, options.given_filters)
        return states.order_by()[: LARGE + 1].count() > LARGE


def _write(
    dataset: Dataset, format_name: str, options: Options, reader: User | None, out: IO[bytes]
) -> Sequence[int]:
    selection = Selection(dataset, options)
    FORMATS[format_name].write(selection, out)
    scored_rows = rows_with_scores_in(selection, format_name)
    if reader:
        for batch in batches_of(scored_rows):
            saw_scores(reader, batch)
    return scored_rows


def as_download(user: User, dataset: Dataset, format_name: str, options: Options) -> FileResponse:
    out = file_to_send()
    try:
        write_export(dataset, format_name, options, out, reader=user)
    except Exception:
        out.close()
        raise
    record_export(dataset, format_name, options)
    out.seek(0)
    name = file_name_for(dataset, format_name, options)
    content_type = FORMATS[format_name].content_type
    return FileResponse(out, as_attachment=True, filename=name, content_type=content_type)


def file_name_for(dataset: Dataset, format_name: str, options: Options) -> str:
    extension = FORMATS[format_name].extension
    kind = "" if format_name == extension else format_name
    words = f"{dataset.name} {options.snapshot} {options.filters.get('rag_version', '')} {kind}"
    return f"{slugify(words, allow_unicode=True) or 'dataset'}.{extension}"
