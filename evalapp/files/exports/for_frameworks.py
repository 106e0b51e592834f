"""Writes rows for Ragas's and DeepEval's own readers, as JSON, since their CSV splits chunks."""

import json
from collections.abc import Iterator
from typing import IO, Any

from evalapp.files.exports.selection import Selection
from evalapp.judging.metrics.deepeval import break_directives
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row


def write_ragas(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    for row in _rows_not_excluded(selection):
        sample = {
            "user_input": row.question,
            "retrieved_contexts": row.contexts,
            "response": row.answer,
        }
        if row.reference:
            sample["reference"] = row.reference
        # The JSON is ASCII, since Ragas reads the file in the system's encoding.
        out.write(json.dumps(sample | _evalapp_keys(row)).encode() + b"\n")


def write_deepeval(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    out.write(b"[")
    for number, row in enumerate(_rows_not_excluded(selection)):
        golden = {
            "input": break_directives(row.question),
            "actual_output": break_directives(row.answer),
            "expected_output": break_directives(row.reference) or None,
            "retrieval_context": [break_directives(chunk) for chunk in row.contexts],
        }
        separator = b",\n" if number else b"\n"
        out.write(separator + json.dumps(golden | _evalapp_keys(row)).encode())
    out.write(b"\n]\n")


def _evalapp_keys(row: Row) -> dict[str, Any]:
    """Both frameworks ignore these keys, and evalapp's import reads them again."""
    return {"id": row.key, "rag_version": row.rag_version or None, "tags": row.tags}


def _rows_not_excluded(selection: Selection) -> Iterator[Row]:
    for batch in in_batches(selection.row_ids):
        yield from Row.objects.filter(pk__in=batch, state__exclusion="").order_by("pk")
