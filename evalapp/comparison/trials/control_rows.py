"""Makes and scores control rows, which are copies of rows with their sources changed.

They lie in a dataset of their own, so that they enter no queue, mean or export of their source.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from django.db import transaction

from evalapp.comparison.models import Control
from evalapp.comparison.report.responses import expected_response
from evalapp.comparison.trials.repeating import choices_of, sample_of, start_runs
from evalapp.judging.models import Pin, Run
from evalapp.work.locks import exclusively
from labeling.accounts.models import User
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.exchange.records import LabelledRow
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Dataset, Row
from labeling.datasets.rows import (
    Identities,
    MessageRecord,
    add_rows,
    publishing_import,
)
from labeling.errors import InputError
from labeling.text.messages import MAX_MESSAGES, Message, is_source
from labeling.text.storable import MAX_NAME

_MAX_STEM = MAX_NAME - 20  # This leaves room in a name for the words that are added to it.


class _Variant(NamedTuple):
    source: Row
    kind: str
    chunks: list[str]
    messages: list[Message]


def start_controls(
    dataset: Dataset, pins: Iterable[Pin], size: int, by: User | None = None
) -> list[Run]:
    """Scores the rows that the controls come from too. A stored score of those is reused."""
    pins = list(pins)
    testable = [pin for pin in pins if any(expected_response(pin, kind) for kind in Control.Kind)]
    if pins and not testable:
        raise InputError("Controls change the chunks, and no response is expected of these pins.")
    choices = choices_of(dataset, testable)
    controls = get_or_make_controls(dataset, sample_of(dataset, size))
    derived = controls[0].row.dataset
    derived.members.set(member for member in dataset.members.all() if member.is_lead)
    sources = sorted({control.source_id for control in controls})
    copies = [control.row_id for control in controls]
    return start_runs(dataset, sources, choices, by) + start_runs(derived, copies, choices, by)


def get_or_make_controls(dataset: Dataset, row_ids: list[int]) -> list[Control]:
    """Returns the controls of these rows, and makes those that do not exist yet."""
    rows = [row for batch in in_batches(row_ids) for row in Row.objects.filter(pk__in=batch)]
    rows.sort(key=lambda row: row.digest)
    stored = Control.objects.filter(dataset=dataset).select_related("row__dataset")
    with exclusively(f"controls-{dataset.pk}"):
        made = set(stored.values_list("source", "kind"))
        new = [
            variant for variant in _variants(rows) if (variant.source.pk, variant.kind) not in made
        ]
        if new:
            first = stored.first()
            _store(dataset, first.row.dataset if first else _new_dataset(dataset), new)
    sources = set(row_ids)
    if controls := [control for control in stored.order_by("pk") if control.source_id in sources]:
        return controls
    raise InputError("Controls take a row with two chunks, or two rows with different chunks.")


def _variants(rows: list[Row]) -> Iterator[_Variant]:
    for place, row in enumerate(rows):
        if row.contexts != row.contexts[::-1]:
            yield _Variant(row, Control.Kind.REORDERED, row.contexts[::-1], row.messages)
        if row.contexts or row.has_tool_results:
            others = rows[place + 1 :] + rows[:place]
            swapped = (_swap(row, other) for other in others if other.question != row.question)
            yield from islice(filter(None, swapped), 1)


def _swap(row: Row, other: Row) -> _Variant | None:
    """The row with the other's sources. None if the other has no new source of the needed kind."""
    turns = [message for message in row.messages if message.role != "tool"]
    # A source that both rows have, such as one that every row has, is left out.
    if row.contexts:
        chunks = [chunk for chunk in other.contexts if chunk not in row.contexts]
        return _Variant(row, Control.Kind.SWAPPED, chunks, turns) if chunks else None
    own_texts = {message.text for message in row.messages}
    results = [
        call for call in other.messages if is_source(call, []) and call.text not in own_texts
    ]
    messages = (turns + results)[-MAX_MESSAGES:]
    return _Variant(row, Control.Kind.SWAPPED, [], messages) if results else None


def _new_dataset(source: Dataset) -> Dataset:
    stem = source.name[:_MAX_STEM]
    name = f"{stem} (controls)"
    number = 1
    while Dataset.objects.filter(name=name).exists():
        number += 1
        name = f"{stem} (controls {number})"
    return Dataset.objects.create(name=name, source=source)


def _store(dataset: Dataset, derived: Dataset, variants: list[_Variant]) -> None:
    records = [
        LabelledRow(
            id=f"{source.key[:_MAX_STEM]} {kind} {source.digest[:6]}",
            question=source.question,
            answer=source.answer,
            reference=source.reference,
            contexts=chunks,
            unscored_context=[MessageRecord.of(message) for message in messages],
            tags={"control": kind},
        )
        for source, kind, chunks, messages in variants
    ]
    with transaction.atomic(), publishing_import(derived, f"controls of {dataset}") as new_import:
        stored = add_rows(new_import, records, Identities())
        new = [
            (row, record) for (row, is_new), record in zip(stored, records, strict=True) if is_new
        ]
        Intake(new_import, picked=False, row_count=0).add(new)
        Control.objects.bulk_create(
            Control(dataset=dataset, source=variant.source, kind=variant.kind, row=row)
            for variant, (row, _) in zip(variants, stored, strict=True)
        )
