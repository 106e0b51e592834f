"""Turns what a file says about a row into unsaved labels and ratings."""

from collections.abc import Iterator

from django.utils import timezone

from labeling import sql
from labeling.annotation.exchange.records import ClaimRecord, LabelledRow, LabelRecord
from labeling.annotation.models import Claim, Label, Origin, Rating
from labeling.datasets.models import Row

AUTHOR = "import"

Pairs = list[tuple[Claim, ClaimRecord]]  # each claim, with what the file says of it


def labels_in(row: Row, record: LabelledRow, pairs: Pairs) -> Iterator[tuple[Label, LabelRecord]]:
    """Every label in the file's row, with what the file says of it. The claims have their ids."""
    records_by_claim: list[tuple[int | None, list[LabelRecord]]] = [
        (claim.id, claim_record.all_labels) for claim, claim_record in pairs
    ]
    for claim_id, label_records in [*records_by_claim, (None, record.row_labels)]:
        for label_record in label_records:
            yield _label(row, claim_id, label_record), label_record


def ratings_in(row: Row, record: LabelledRow) -> list[Rating]:
    return [
        sql.build(
            Rating,
            row_id=row.pk,
            annotator=rating.annotator,
            metric=rating.metric,
            value=rating.value,
        )
        for rating in record.human_scores
    ]


def _label(row: Row, claim_id: int | None, record: LabelRecord) -> Label:
    made_on = (
        row.reference_version if record.reference_version is None else record.reference_version
    )
    return sql.build(
        Label,
        row_id=row.id,
        claim_id=claim_id,
        step=record.step,
        chunk=record.chunk,
        verdict=record.verdict,
        annotator=record.annotator,
        source=record.source,
        origin=_origin_of(record),
        is_decision=record.decision,
        blind=record.blind,
        assisted=record.assisted,
        late=record.late,
        chunks_only=record.chunks_only,
        reference_version=made_on,
        created=record.time or timezone.now(),
        evidence=record.evidence.located(row.source_texts) if record.evidence else None,
        note=record.note,
        kinds=record.kinds or None,
    )


def _origin_of(record: LabelRecord) -> Origin:
    if record.carried:
        return Origin.CARRIED
    return Origin.DRAFTED if record.drafted else Origin.IMPORTED
