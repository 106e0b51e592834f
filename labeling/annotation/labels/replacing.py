"""Tells in SQL whether a later label has replaced a label, as `Ledger.enter` does for one row."""

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from labeling.annotation.models import Label, RowState, Source
from labeling.datasets.models import Dataset


def is_replaced() -> Exists:
    """An author replaces their own label, and any lead's decision replaces the one before."""
    same_author = Q(is_decision=True) | Q(
        annotator=OuterRef("annotator"), source=OuterRef("source")
    )
    later = Label.objects.filter(
        same_author,
        row=OuterRef("row"),
        step=OuterRef("step"),
        is_decision=OuterRef("is_decision"),
        pk__gt=OuterRef("pk"),
    )
    on_same_subject = later.alias(subject=_subject(F("claim"), F("chunk"))).filter(
        subject=_subject(OuterRef("claim"), OuterRef("chunk"))
    )
    return Exists(on_same_subject)


def _subject(claim: F, chunk: F) -> Coalesce:
    """One step is asked of claims, of chunks or of the row, so their numbers cannot be confused."""
    return Coalesce(claim, chunk, -1, output_field=BigIntegerField())


def present_labels_with_kinds(dataset: Dataset) -> QuerySet[Label]:
    """So a kind that was mistyped and then corrected is in no list."""
    labels = Label.objects.filter(
        ~is_replaced(),
        Q(claim__isnull=True) | Q(claim__position__isnull=False),
        # With a join in its place, SQLite would start from all the dataset's rows.
        Exists(RowState.objects.of(dataset).filter(pk=OuterRef("row"), exclusion="")),
        kinds__isnull=False,
    )
    return labels if dataset.model_labelled else labels.filter(source=Source.HUMAN)
