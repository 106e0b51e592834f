"""Writes the sheets Kinds and Notes, each only if it has something to hold."""

from evalapp.comparison.kinds.counting import KindCounts
from evalapp.comparison.report.document import Report
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet
from evalapp.files.exports.workbook.rows import ID_COLUMNS
from evalapp.files.exports.xlsx import Workbook
from labeling.annotation.leading.notes import find_notes, has_notes
from labeling.datasets.models import Row

_KIND_COLUMNS = [("kind of error", 36), ("RAG version", 16), ("with it", 12), ("of labelled", 12)]
_NOTE_COLUMNS = [("note", 60), ("by", 16), ("on", 18), ("step", 14), ("claim or chunk", 50)]


def write(book: Workbook, selection: Selection, report: Report) -> None:
    # A blind label may name a kind that a later label has taken back.
    if selection.has_kinds or selection.options.blind:
        _add_kinds(book, KindCounts(selection.dataset, report.analysis))
    if has_notes(selection.dataset):
        _add_notes(book, selection)


def _add_kinds(book: Workbook, counts: KindCounts) -> None:
    if not counts.kinds:
        return
    sheet = Sheet(book, "Kinds", _KIND_COLUMNS, frozen=1)
    for group in [*counts.kinds, counts.without_kind]:
        among = counts.among(group)
        for version, labelled in counts.versions.items():
            sheet.add(group.title, version, len(group.rows & labelled), len(among & labelled))


def _add_notes(book: Workbook, selection: Selection) -> None:
    sheet = None
    for batch in selection.batches():
        notes = find_notes(selection.dataset, row_ids=batch)
        rows = Row.objects.only("key", "rag_version").in_bulk([note.row_id for note in notes])
        for note in sorted(notes, key=lambda note: (note.row_id, note.time)):
            sheet = sheet or Sheet(book, "Notes", [*ID_COLUMNS, *_NOTE_COLUMNS, ("time (UTC)", 18)])
            row = rows[note.row_id]
            sheet.add(
                Link(row.key, selection.url_of("row", row.pk)),
                row.rag_version,
                note.text,
                selection.name_to_show(note.author),
                note.on_in_words,
                note.step,
                note.claim if note.chunk is None else f"Chunk {note.chunk + 1}",
                f"{note.time:%Y-%m-%d %H:%M}",
            )
