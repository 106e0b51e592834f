"""Gathers all that people have written about rows, and searches it."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from labeling.annotation.labels.replacing import is_replaced
from labeling.annotation.models import Event, Label, Origin
from labeling.datasets.models import Dataset, Row
from labeling.text.folding import fold
from labeling.text.storable import Json

_SUBJECT_OF_EVENT = {
    Event.Kind.NOTED.value: "row",
    Event.Kind.SKIPPED.value: "skip",
    Event.Kind.FLAGGED.value: "flag",
    Event.Kind.EXCLUDED.value: "exclusion",
}
_NOTED_LABELS = Label.objects.exclude(note="").exclude(origin=Origin.DRAFTED)
_NOTED_EVENTS = Event.objects.filter(kind__in=_SUBJECT_OF_EVENT).exclude(text="")
# A condition on rows, or on their states.
HAS_NOTE = Q(Exists(_NOTED_LABELS.filter(row=OuterRef("pk")))) | Q(
    Exists(_NOTED_EVENTS.filter(row=OuterRef("pk")))
)
_LABEL_COLUMNS = ("pk", "row", "annotator", "note", "created", "is_decision", "origin")
_PLACE_COLUMNS = ("step", "claim", "claim__text", "chunk", "verdict")
_IDENTITY_COLUMNS = ("row", "step", "claim", "chunk", "annotator", "is_decision", "note")


@dataclass(frozen=True)
class Note:
    number: int  # It is unique and lasts. The notes of labels have the even ones.
    row_id: int
    author: str
    text: str
    time: datetime
    on: str  # label, decision, row, skip, flag or exclusion
    # Only a note on a label or a decision has the rest.
    step: str | None = None
    claim: str | None = None
    chunk: int | None = None
    verdict: str | None = None
    replaced: bool = False  # A later label has replaced the one that has this note.
    carried: bool = False  # It was written on another RAG version's row.

    @property
    def on_in_words(self) -> str:
        return f"earlier {self.on}" if self.replaced else self.on


def find_notes(
    dataset: Dataset, search: str = "", row_ids: Collection[int] | None = None
) -> list[Note]:
    """The notes that hold every word of `search`, newest first. `row_ids` is at most a batch."""
    words = fold(search).split()
    rows: dict[str, object] = {"row__dataset": dataset, "row__imported_by__published": True}
    if row_ids is not None:
        rows = {"row__in": row_ids}
    notes = [*_notes_on_labels(rows), *_notes_on_rows(rows)]
    found = [note for note in notes if _holds_all(note.text, words)]
    return sorted(found, key=lambda note: note.time)[::-1]


def notes_json(notes: Collection[Note]) -> list[Json]:
    rows = Row.objects.only("key", "rag_version").in_bulk({note.row_id for note in notes})
    return [
        {"id": row.key, "rag_version": row.rag_version or None}
        | asdict(note)
        | {"time": note.time.isoformat()}
        for note in notes
        if (row := rows.get(note.row_id))
    ]


def has_notes(dataset: Dataset) -> bool:
    return Row.objects.of(dataset).filter(HAS_NOTE).exists()


def _holds_all(text: str, words: list[str]) -> bool:
    folded = fold(text) if words else ""
    return all(word in folded for word in words)


def _notes_on_labels(rows: dict[str, object]) -> list[Note]:
    """A note that stayed while its label was changed is given once, with the latest label."""
    listed = _NOTED_LABELS.filter(**rows).annotate(replaced=is_replaced()).order_by("pk")
    notes: dict[tuple[object, ...], Note] = {}
    for label in listed.values(*_LABEL_COLUMNS, *_PLACE_COLUMNS, "replaced").iterator():
        identity = tuple(label[column] for column in _IDENTITY_COLUMNS)
        notes[identity] = Note(
            number=notes[identity].number if identity in notes else 2 * label["pk"],
            row_id=label["row"],
            author=label["annotator"],
            text=label["note"],
            time=label["created"],
            on="decision" if label["is_decision"] else "label",
            step=label["step"],
            claim=label["claim__text"],
            chunk=label["chunk"],
            verdict=label["verdict"],
            replaced=label["replaced"],
            carried=label["origin"] == Origin.CARRIED,
        )
    return list(notes.values())


def _notes_on_rows(rows: dict[str, object]) -> Iterator[Note]:
    for event in _NOTED_EVENTS.filter(**rows).order_by("pk").iterator():
        on = _SUBJECT_OF_EVENT[event.kind]
        yield Note(2 * event.pk + 1, event.row_id, event.author, event.text, event.created, on)
