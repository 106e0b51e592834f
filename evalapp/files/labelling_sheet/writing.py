"""Writes an empty labelling sheet: the guidelines, and a line for each claim of each answer."""

from typing import IO

from openpyxl import Workbook

from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Bold, Sheet
from evalapp.files.formats.sheet_keys import KEY, claim_keys, claim_texts
from evalapp.files.rows.own_tables import numbered_chunks
from labeling.annotation.labels.ledger import in_batches, load
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.steps import STEPS, Step

_MAX_CHUNK_COLUMNS = 10  # The last of them takes any further chunks too.
_COLUMNS = [
    ("claim", 40),
    ("verdict", 15),
    ("evidence", 24),
    ("note", 18),
    ("question", 28),
    ("answer", 40),
]
_INSTRUCTIONS = (
    "On the sheet Claims, judge each claim by the chunks on its line, and not by what you know.",
    "Supported: the chunks say it. Unsupported: they are silent. Contradicted: they say otherwise. "
    "Not a claim: it states nothing that could be checked.",
    "Under evidence you may paste the words of a chunk that decide it.",
    "Work from the top, and stop where you like. You may sort and filter. "
    f"Leave the column “{KEY}” as it is.",
)


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    dataset = selection.dataset
    chosen = set(selection.row_ids)
    # The rows are in the queue's order, so wherever the expert stops, they are a random sample.
    ranked = RowState.objects.of(dataset).filter(exclusion="").order_by("rank")
    row_ids = [pk for pk in ranked.values_list("pk", flat=True) if pk in chosen]
    book = Workbook(write_only=True)
    _add_guidelines(book, dataset)
    chunk_count = _count_chunk_columns(row_ids)
    chunk_columns = [(f"chunk {rank}", 60) for rank in range(1, chunk_count + 1)]
    choices = ("verdict", list(STEPS[Step.SUPPORT].verdicts.values()))
    sheet = Sheet(book, "Claims", [*_COLUMNS, *chunk_columns, (KEY, 28)], frozen=2, choices=choices)
    for batch in in_batches(row_ids):
        for ledger in sorted(load(dataset, batch), key=lambda ledger: ledger.state.rank):
            row, texts = ledger.row, claim_texts(ledger)
            chunks = _chunk_cells(row.contexts, chunk_count)
            for text, key in zip(texts, claim_keys(ledger, texts), strict=True):
                sheet.add(text, None, None, None, row.question, row.answer, *chunks, key)
    book.save(out)


def _add_guidelines(book: Workbook, dataset: Dataset) -> None:
    sheet = Sheet(book, "Guidelines", [(f"Labelling {dataset.name}", 110)])
    for instruction in _INSTRUCTIONS:
        sheet.add(instruction)
    if dataset.guidelines:
        sheet.add(Bold("Guidelines"))
    for paragraph in filter(str.strip, dataset.guidelines.splitlines()):
        sheet.add(paragraph)


def _count_chunk_columns(row_ids: list[int]) -> int:
    most = 1
    for batch in in_batches(row_ids):
        chunk_lists = RowState.objects.filter(pk__in=batch).values_list("row__contexts", flat=True)
        most = max(most, *map(len, chunk_lists))
        if most >= _MAX_CHUNK_COLUMNS:
            return _MAX_CHUNK_COLUMNS
    return most


def _chunk_cells(chunks: list[str], columns: int) -> list[str]:
    if len(chunks) <= columns:
        return chunks + [""] * (columns - len(chunks))
    return [*chunks[: columns - 1], numbered_chunks(chunks[columns - 1 :], first=columns)]
