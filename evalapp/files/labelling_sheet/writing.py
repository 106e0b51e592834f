from typing import IO

from openpyxl import Workbook

from evalapp.files.exports.selection import Options, Selection
from evalapp.files.exports.sheets import Bold, Sheet
from evalapp.files.formats.sheet_keys import KEY, claim_keys, claim_texts
from evalapp.files.rows.own_tables import numbered
from labeling.annotation.labels.ledger import in_batches, load
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.steps import ASKING, Step

CHUNK_COLUMNS = 10  # the last takes any further chunks too
_HOW = (
    "On the sheet Claims, judge each claim by the chunks on its line, and not by what you know.",
    "Supported: the chunks say it. Unsupported: they are silent. Contradicted: they say otherwise. "
    "Not a claim: it states nothing that could be checked.",
    "Under evidence you may paste the words of a chunk that decide it.",
    "Work from the top, and stop where you like. You may sort and filter. "
    f"Leave the column “{KEY}” as it is.",
)


def write(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    chosen = set(Selection(dataset, rag_version, options).row_ids)
    # In the queue's order, so that wherever the expert stops, their rows are a random sample.
    ranked = RowState.objects.of(dataset).filter(exclusion="").order_by("rank")
    row_ids = [pk for pk in ranked.values_list("pk", flat=True) if pk in chosen]
    book = Workbook(write_only=True)
    guide = Sheet(book, "Guidelines", [(f"Labelling {dataset.name}", 110)])
    for line in (*_HOW, *filter(None, [dataset.guidelines and Bold("Guidelines")])):
        guide.add(line)
    for paragraph in filter(str.strip, dataset.guidelines.splitlines()):
        guide.add(paragraph)
    columns = [("claim", 40), ("verdict", 15), ("evidence", 24), ("note", 18)]
    columns += [("question", 28), ("answer", 40)]
    columns += [(f"chunk {rank}", 60) for rank in range(1, _most_chunks(row_ids) + 1)]
    choices = ("verdict", list(ASKING[Step.SUPPORT].verdicts.values()))
    sheet = Sheet(book, "Claims", [*columns, (KEY, 28)], frozen=2, choices=choices)
    for batch in in_batches(row_ids):
        for ledger in sorted(load(dataset, batch), key=lambda one: one.state.rank):
            row, texts = ledger.row, claim_texts(ledger)
            chunks = _in_columns(row.contexts, len(columns) - 6)
            for text, key in zip(texts, claim_keys(ledger, texts), strict=True):
                sheet.add(text, None, None, None, row.question, row.answer, *chunks, key)
    book.save(out)


def _most_chunks(row_ids: list[int]) -> int:
    most = 1
    for batch in in_batches(row_ids):
        listed = RowState.objects.filter(pk__in=batch).values_list("row__contexts", flat=True)
        if (most := max(most, *map(len, listed))) >= CHUNK_COLUMNS:
            return CHUNK_COLUMNS
    return most


def _in_columns(chunks: list[str], columns: int) -> list[str]:
    if len(chunks) <= columns:
        return chunks + [""] * (columns - len(chunks))
    return [*chunks[: columns - 1], numbered(chunks[columns - 1 :], first=columns)]
