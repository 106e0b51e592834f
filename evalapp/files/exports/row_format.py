"""Writes the row format: everything that a dataset holds, one row a line."""

import json
from typing import IO

from evalapp.files.exports.selection import Options, Selection
from evalapp.files.imports.decisions import extract_decisions, extract_reviews
from evalapp.files.imports.scores import extract_scores
from labeling.annotation.exchange.extract import extract, settings_of
from labeling.annotation.labels.ledger import in_batches, load
from labeling.datasets.models import Dataset

# Valid inside JSON, but some readers would take them for the end of the line.
_LINE_BREAKS = {ord(one): f"\\u{ord(one):04x}" for one in "\x85\u2028\u2029"}


def write(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    first_only = {"dataset_settings": settings_of(dataset)} | extract_decisions(dataset)
    for batch in in_batches(Selection(dataset, rag_version, options).row_ids):
        scores, reviews = extract_scores(batch), extract_reviews(batch)
        for row_id, row in zip(batch, extract(load(dataset, batch)), strict=True):
            line = json.dumps(
                row | scores[row_id] | reviews[row_id] | first_only, ensure_ascii=False
            )
            out.write((line if line.isascii() else line.translate(_LINE_BREAKS)).encode() + b"\n")
            first_only = {}
