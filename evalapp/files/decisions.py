"""The lead's reviews and thresholds, into and out of the row format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from evalapp.comparison.bad_answers import define_bad
from evalapp.comparison.models import BadAnswer, Calibration, Review
from evalapp.files.records import DecisionsRecord, ScoredRow
from evalapp.judging.models import Score
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import make_storable

Json = dict[str, Any]
_OF_A_REVIEW = ("point", "subject", "cause", "right", "note", "author")
_OF_A_CALIBRATION = ("threshold", "error", "tolerance", "figures", "author")


def extract_reviews(row_ids: Iterable[int]) -> dict[int, Json]:
    found: dict[int, Json] = defaultdict(dict)
    for one in Review.objects.filter(row__in=row_ids).select_related("pin"):
        found[one.row_id].setdefault("pin_reviews", []).append(_written(one, _OF_A_REVIEW))
    return found


def extract_decisions(dataset: Dataset) -> Json:
    saved = Calibration.objects.filter(dataset=dataset).select_related("pin")
    found = {
        "bad_answer": BadAnswer.objects.filter(dataset=dataset).values("kind", "bar").first(),
        "calibrations": [_written(one, _OF_A_CALIBRATION) for one in saved],
    }
    return {"dataset_decisions": found} if any(found.values()) else {}


def add_reviews(rows: Sequence[tuple[Row, ScoredRow]]) -> set[int]:
    """Stores the new ones, of pins that have scored their row, and says which rows got any."""
    if not (ids := [row.pk for row, record in rows if record.pin_reviews]):
        return set()
    scored = Score.objects.filter(row__in=ids).values_list("row", "pin__digest", "pin")
    pins = {(row_id, digest): pk for row_id, digest, pk in scored}
    known = set(Review.objects.filter(row__in=ids).values_list("row", "pin", "point", "created"))
    new = Review.objects.bulk_create(
        Review(
            dataset_id=row.dataset_id,
            row=row,
            pin_id=pin_id,
            created=one.time,
            **one.model_dump(include=set(_OF_A_REVIEW)),
        )
        for row, record in rows
        for one in record.pin_reviews
        if (pin_id := pins.get((row.pk, one.pin)))
        if (row.pk, pin_id, one.point, one.time) not in known
    )
    return {one.row_id for one in new}


def add_decisions(dataset: Dataset, given: DecisionsRecord) -> None:
    """For a dataset that the import has made. No file overrides what a lead has decided here."""
    if given.bad_answer:
        define_bad(dataset, given.bad_answer.kind, given.bad_answer.bar)
    scored = Score.objects.filter(dataset=dataset).order_by().values_list("pin__digest", "pin")
    pins = dict(scored.distinct())
    for one in (one for one in given.calibrations if one.pin in pins):
        fields = make_storable(one.model_dump(include=set(_OF_A_CALIBRATION)))
        Calibration.objects.create(
            dataset=dataset, pin_id=pins[one.pin], created=one.time, **fields
        )


def _written(one: Review | Calibration, names: Sequence[str]) -> Json:
    fields = {name: getattr(one, name) for name in names}
    return {"pin": one.pin.digest, **fields, "time": one.created.isoformat()}
