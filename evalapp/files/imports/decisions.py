"""The lead's reviews, thresholds and settings of pins, into and out of the row format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from evalapp.comparison.loading.bad_answers import define_bad
from evalapp.comparison.models import BadAnswer, Calibration, PinSetting, Review
from evalapp.files.formats.records import DecisionsRecord, ScoredRow
from evalapp.files.imports.journal.entries import Taken
from evalapp.judging.models import Score
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import make_storable

Json = dict[str, Any]
_OF_A_REVIEW = ("point", "subject", "cause", "right", "note", "author")
_OF_A_CALIBRATION = ("threshold", "error", "tolerance", "figures", "author")
_OF_A_SETTING = ("direction", "paired_with")


def extract_reviews(row_ids: Iterable[int]) -> dict[int, Json]:
    found: dict[int, Json] = defaultdict(dict)
    for one in Review.objects.filter(row__in=row_ids).select_related("pin"):
        found[one.row_id].setdefault("pin_reviews", []).append(_written(one, _OF_A_REVIEW))
    return found


def extract_decisions(dataset: Dataset) -> Json:
    saved = Calibration.objects.filter(dataset=dataset).select_related("pin")
    settings = PinSetting.objects.filter(dataset=dataset).exclude(direction="", paired_with="")
    decisions = {
        "bad_answer": BadAnswer.objects.filter(dataset=dataset).values("kind", "bar").first(),
        "calibrations": [_written(one, _OF_A_CALIBRATION) for one in saved],
    }
    if settings:
        decisions["pin_settings"] = [
            {"pin": digest, "direction": direction, "paired_with": paired_with}
            for digest, direction, paired_with in sorted(
                settings.values_list("pin__digest", "direction", "paired_with")
            )
        ]
    return {"dataset_decisions": decisions} if any(decisions.values()) else {}


def add_reviews(rows: Sequence[tuple[Row, ScoredRow]]) -> Taken:
    """Stores the new ones, of pins that have scored their row."""
    taken = Taken()
    if not (ids := [row.pk for row, record in rows if record.pin_reviews]):
        return taken
    scored = Score.objects.filter(row__in=ids).values_list("row", "pin__digest", "pin")
    pins = {(row_id, digest): pk for row_id, digest, pk in scored}
    stored = Review.objects.filter(row__in=ids).values_list("pk", "row", "pin", "point", "created")
    known = {(row_id, pin_id, point, time): pk for pk, row_id, pin_id, point, time in stored}
    new = []
    for row, record in rows:
        for given in record.pin_reviews:
            if not (pin_id := pins.get((row.pk, given.pin))):
                continue
            if review_id := known.get((row.pk, pin_id, given.point, given.time)):
                taken.repeated[row.pk].append(review_id)
                continue
            fields = given.model_dump(include=set(_OF_A_REVIEW))
            new.append(
                Review(
                    dataset_id=row.dataset_id, row=row, pin_id=pin_id, created=given.time, **fields
                )
            )
    for review in Review.objects.bulk_create(new):
        taken.added[review.row_id].append(review.pk)
    return taken


class AddedDecisions(TypedDict, total=False):
    bad_answer: Json  # its kind and bar
    calibrations: list[int]
    pin_settings: list[Json]  # each with the id of its pin, its direction and its pairing


def add_decisions(dataset: Dataset, given: DecisionsRecord) -> AddedDecisions:
    """For a dataset's first rows. No file overrides what a lead has decided here."""
    added = AddedDecisions(calibrations=[], pin_settings=[])
    rules = BadAnswer.objects.filter(dataset=dataset)
    if given.bad_answer and not rules.exists():
        define_bad(dataset, given.bad_answer.kind, given.bad_answer.bar)
        added["bad_answer"] = dict(rules.values("kind", "bar").get())
    scored = Score.objects.filter(dataset=dataset).order_by().values_list("pin__digest", "pin")
    pins = dict(scored.distinct())
    for record in given.calibrations:
        if record.pin in pins:
            fields = make_storable(record.model_dump(include=set(_OF_A_CALIBRATION)))
            calibration = Calibration.objects.create(
                dataset=dataset, pin_id=pins[record.pin], created=record.time, **fields
            )
            added["calibrations"].append(calibration.pk)
    for setting in given.pin_settings:
        if pin_id := pins.get(setting.pin):
            fields = setting.model_dump(mode="json", include=set(_OF_A_SETTING))
            _, is_new = PinSetting.objects.get_or_create(
                dataset=dataset, pin_id=pin_id, defaults=fields
            )
            if is_new:
                added["pin_settings"].append({"pin": pin_id, **fields})
    return added


def remove_decisions(dataset: Dataset, added: AddedDecisions) -> None:
    """What a lead has decided since stays."""
    if "bad_answer" in added:
        BadAnswer.objects.filter(dataset=dataset, **added["bad_answer"]).delete()
    Calibration.objects.filter(pk__in=added.get("calibrations", [])).delete()
    for setting in added.get("pin_settings", []):
        PinSetting.objects.filter(dataset=dataset, **setting).delete()


def _written(one: Review | Calibration, names: Sequence[str]) -> Json:
    fields = {name: getattr(one, name) for name in names}
    return {"pin": one.pin.digest, **fields, "time": one.created.isoformat()}
