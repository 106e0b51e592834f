"""Writes the row format: everything that a dataset holds, one row a line."""

import json
from typing import IO

from evalapp.files.exports.selection import Selection
from evalapp.files.imports.decisions import extract_decisions, extract_reviews
from evalapp.files.imports.prompts import extract_prompts
from evalapp.files.imports.scores import extract_scores
from labeling.annotation.exchange.extract import rows_as_json, settings_of
from labeling.annotation.labels.ledger import load
from labeling.text.storable import Json

# JSON allows these characters unescaped, but some readers take them for the end of the line.
_LINE_BREAKS = {char: f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    dataset = selection.dataset
    dataset_keys: Json = {"dataset_settings": settings_of(dataset)} | extract_decisions(dataset)
    dataset_keys |= extract_prompts(dataset)
    if dataset.own_questions:
        dataset_keys["dataset_questions"] = dataset.own_questions
    for batch in selection.batches():
        with selection.reading(batch):
            rows = rows_as_json(load(dataset, batch))
            scores, reviews = extract_scores(batch), extract_reviews(batch)
        for row_id, row in zip(batch, rows, strict=True):
            record = row | scores[row_id] | reviews[row_id] | dataset_keys
            line = json.dumps(record, ensure_ascii=False)
            for line_break, escape in _LINE_BREAKS.items():
                line = line.replace(line_break, escape)
            out.write(line.encode() + b"\n")
            dataset_keys = {}  # Only the first row carries them.
