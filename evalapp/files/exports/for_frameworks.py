"""Writes rows for Ragas's and DeepEval's own readers. Only their JSON keeps chunks whole."""

import json
from collections.abc import Iterator
from typing import IO, Any

from evalapp.files.exports.selection import Options, Selection
from evalapp.judging.metrics.deepeval import defused
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Dataset, Row

Json = dict[str, Any]


def write_ragas(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    for row in _included(Selection(dataset, rag_version, options)):
        given = {"user_input": row.question, "retrieved_contexts": row.contexts}
        given |= {"response": row.answer} | ({"reference": row.reference} if row.reference else {})
        # In ASCII, since its reader takes the system's encoding.
        out.write(json.dumps(given | _ours(row)).encode() + b"\n")


def write_deepeval(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    out.write(b"[")
    for number, row in enumerate(_included(Selection(dataset, rag_version, options))):
        golden = {
            "input": defused(row.question),
            "actual_output": defused(row.answer),
            "expected_output": defused(row.reference) or None,
            "retrieval_context": [defused(chunk) for chunk in row.contexts],
        }
        out.write(b"," * bool(number) + b"\n" + json.dumps(golden | _ours(row)).encode())
    out.write(b"\n]\n")


def _ours(row: Row) -> Json:
    """Both readers pass over these keys, and our import takes them up again."""
    return {"id": row.key, "rag_version": row.rag_version or None, "tags": row.tags}


def _included(selection: Selection) -> Iterator[Row]:
    for batch in in_batches(selection.row_ids):
        yield from Row.objects.filter(pk__in=batch, state__exclusion="").order_by("pk")
