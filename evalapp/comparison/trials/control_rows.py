"""Rows whose chunks are changed in a known way. They lie in a dataset of their own, so that
they enter no queue, mean or export of the one that they come from."""

from collections.abc import Iterable, Iterator
from itertools import count

from django.db import transaction

from evalapp.comparison.models import Control
from evalapp.comparison.report.responses import expected
from evalapp.comparison.trials.repeating import choices_of, sample_of, start_each
from evalapp.judging.models import Pin, Run
from evalapp.work.locks import exclusively
from labeling.accounts.models import User
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.exchange.records import LabelledRow
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Dataset, Row
from labeling.datasets.rows import Identities, add_rows, hidden_import
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME


def start_controls(
    dataset: Dataset, pins: Iterable[Pin], size: int, by: User | None = None
) -> list[Run]:
    """Scores the rows that the controls come from too. A stored score of those is reused."""
    pins = list(pins)
    testable = [pin for pin in pins if any(expected(pin, kind) for kind in Control.Kind)]
    if pins and not testable:
        raise InputError("Controls change the chunks, and no response is expected of these pins.")
    choices = choices_of(dataset, testable)
    controls = derive(dataset, sample_of(dataset, size))
    derived = controls[0].row.dataset
    derived.members.set(one for one in dataset.members.all() if one.is_lead)
    sources = sorted({one.source_id for one in controls})
    return start_each(dataset, sources, choices, by) + start_each(
        derived, [one.row_id for one in controls], choices, by
    )


def derive(dataset: Dataset, row_ids: list[int]) -> list[Control]:
    """The controls of these rows. Those that exist are kept."""
    rows = [row for batch in in_batches(row_ids) for row in Row.objects.filter(pk__in=batch)]
    rows.sort(key=lambda row: row.digest)
    own = Control.objects.filter(dataset=dataset).select_related("row__dataset")
    with exclusively(f"controls-{dataset.pk}"):
        made = set(own.values_list("source", "kind"))
        new = [one for one in _variants(rows) if (one[0].pk, one[1]) not in made]
        if new:
            first = own.first()
            _store(dataset, first.row.dataset if first else _new_dataset(dataset), new)
    if controls := [one for one in own.order_by("pk") if one.source_id in set(row_ids)]:
        return controls
    raise InputError("Controls take a row with two chunks, or two rows with different chunks.")


def _variants(rows: list[Row]) -> Iterator[tuple[Row, str, list[str]]]:
    for place, row in enumerate(rows):
        if row.contexts != row.contexts[::-1]:
            yield row, Control.Kind.REORDERED, row.contexts[::-1]
        # Less what the two share, such as a chunk that every row has.
        foreign = (
            [chunk for chunk in other.contexts if chunk not in row.contexts]
            for other in rows[place + 1 :] + rows[:place]
            if other.question != row.question
        )
        if row.contexts and (chunks := next(filter(None, foreign), None)):
            yield row, Control.Kind.SWAPPED, chunks


def _new_dataset(source: Dataset) -> Dataset:
    names = (f"{source.name[: MAX_NAME - 20]} (controls{f' {n}' * (n > 1)})" for n in count(1))
    free = next(name for name in names if not Dataset.objects.filter(name=name).exists())
    return Dataset.objects.create(name=free, source=source)


def _store(source: Dataset, derived: Dataset, variants: list[tuple[Row, str, list[str]]]) -> None:
    records = [
        LabelledRow(
            id=f"{row.key[: MAX_NAME - 20]} {kind} {row.digest[:6]}",
            **{name: getattr(row, name) for name in ("question", "answer", "reference")},
            contexts=chunks,
            tags={"control": kind},
        )
        for row, kind, chunks in variants
    ]
    with transaction.atomic(), hidden_import(derived, f"controls of {source}") as hidden:
        stored = add_rows(hidden, records, Identities())
        new = [(row, one) for (row, is_new), one in zip(stored, records, strict=True) if is_new]
        Intake(hidden, picked=False, position=0).add(new)
        Control.objects.bulk_create(
            Control(dataset=source, source=original, kind=kind, row=row)
            for (original, kind, _), (row, _) in zip(variants, stored, strict=True)
        )
