"""An export on its way to a person, who has then seen the scores in it."""

import io
import tempfile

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

LARGE = 400  # rows; fewer are written before another process would have started
_PIECE = 2**17


class _Download(io.BufferedRandom):
    """waitress asks for megabytes at a time, and each of its threads would keep that memory."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, _PIECE))


def as_download(user: User, dataset: Dataset, format_name: str, options: Options) -> FileResponse:
    chosen = FORMATS[format_name]
    check_options(format_name, options)
    row_ids = Selection(dataset, None, options).row_ids
    out = _Download(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115  # the response closes it
    if len(row_ids) > LARGE:
        write_apart(format_name, dataset, out, options)
    else:
        chosen.write(dataset, None, out, options)
    saw_scores(user, rows_with_scores_in(dataset, format_name, row_ids))
    record_export(dataset, format_name, options, None)
    out.seek(0)
    kind = "" if format_name == chosen.extension else format_name
    words = f"{dataset.name} {options.filters.get('rag_version', '')} {kind}"
    name = f"{slugify(words, allow_unicode=True) or 'dataset'}.{chosen.extension}"
    return FileResponse(out, as_attachment=True, filename=name, content_type=chosen.content_type)
