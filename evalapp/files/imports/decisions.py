"""A lead's reviews, thresholds and settings of pins, as the row format writes and reads them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypedDict

from evalapp.comparison.declines.phrases import phrases_of
from evalapp.comparison.loading.bad_answers import define_bad
from evalapp.comparison.models import (
    AimSetting,
    BadAnswer,
    Calibration,
    DeclinePhrases,
    PinSetting,
    Review,
)
from evalapp.files.formats.records import DecisionsRecord, ScoredRow
from evalapp.files.imports.journal.entries import RecordIds
from evalapp.judging.models import Score
from labeling.annotation.leading.renaming import adopt_renames, drop_renames
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import Json, make_storable

_REVIEW_FIELDS = ("point", "subject", "cause", "right", "note", "author")
_CALIBRATION_FIELDS = ("threshold", "error", "tolerance", "figures", "author")
_SETTING_FIELDS = ("direction", "paired_with", "is_hidden")


def extract_reviews(row_ids: Iterable[int]) -> dict[int, Json]:
    """The keys to add to each exported row, by row id."""
    keys_by_row: dict[int, Json] = defaultdict(dict)
    for review in Review.objects.filter(row__in=row_ids).select_related("pin"):
        keys_by_row[review.row_id].setdefault("pin_reviews", []).append(
            _as_json(review, _REVIEW_FIELDS)
        )
    return keys_by_row


def extract_decisions(dataset: Dataset) -> Json:
    """The keys to add to the first exported row."""
    calibrations = Calibration.objects.filter(dataset=dataset).select_related("pin")
    settings = PinSetting.objects.filter(dataset=dataset).exclude(
        direction="", paired_with="", is_hidden=False
    )
    decisions: Json = {
        "bad_answer": BadAnswer.objects.filter(dataset=dataset).values("kind", "bar").first(),
        "calibrations": [
            _as_json(calibration, _CALIBRATION_FIELDS) for calibration in calibrations
        ],
    }
    if aims := AimSetting.objects.filter(dataset=dataset).values("catch", "block").first():
        decisions["aims"] = aims
    if dataset.kind_renames:
        decisions["kind_renames"] = dataset.kind_renames
    if phrases := phrases_of(dataset):
        decisions["decline_phrases"] = phrases
    if settings:
        decisions["pin_settings"] = [
            {"pin": digest, "direction": direction, "paired_with": paired_with}
            | ({"is_hidden": True} if is_hidden else {})
            for digest, direction, paired_with, is_hidden in sorted(
                settings.values_list("pin__digest", *_SETTING_FIELDS)
            )
        ]
    return {"dataset_decisions": decisions} if any(decisions.values()) else {}


def add_reviews(rows: Sequence[tuple[Row, ScoredRow]]) -> RecordIds:
    """Stores the file's new reviews. A review of a pin that has not scored its row is left out."""
    review_ids = RecordIds()
    row_ids = [row.pk for row, record in rows if record.pin_reviews]
    if not row_ids:
        return review_ids
    scores = Score.objects.filter(row__in=row_ids).values_list("row", "pin__digest", "pin")
    pin_ids = {(row_id, digest): pin_id for row_id, digest, pin_id in scores}
    stored = Review.objects.filter(row__in=row_ids)
    stored_ids = {
        (row_id, pin_id, point, time): pk
        for pk, row_id, pin_id, point, time in stored.values_list(
            "pk", "row", "pin", "point", "created"
        )
    }
    new_reviews = []
    for row, record in rows:
        for in_file in record.pin_reviews:
            pin_id = pin_ids.get((row.pk, in_file.pin))
            if not pin_id:
                continue
            if stored_id := stored_ids.get((row.pk, pin_id, in_file.point, in_file.time)):
                review_ids.repeated[row.pk].append(stored_id)
                continue
            fields = in_file.model_dump(include=set(_REVIEW_FIELDS))
            review = Review(
                dataset_id=row.dataset_id, row=row, pin_id=pin_id, created=in_file.time, **fields
            )
            new_reviews.append(review)
    for review in Review.objects.bulk_create(new_reviews):
        review_ids.added[review.row_id].append(review.pk)
    return review_ids


class AddedDecisions(TypedDict, total=False):
    """What `add_decisions` stored. A receipt keeps it, so that an undo can remove the same."""

    bad_answer: Json  # its kind and bar
    aims: Json
    kind_renames: dict[str, str]
    decline_phrases: list[str]
    calibrations: list[int]
    pin_settings: list[Json]  # each with the id of its pin, its direction and its pairing


def add_decisions(dataset: Dataset, decisions: DecisionsRecord) -> AddedDecisions:
    """Is called only with a dataset's first rows, and overrides nothing that a lead has set."""
    added = AddedDecisions(calibrations=[], pin_settings=[])
    rules = BadAnswer.objects.filter(dataset=dataset)
    if decisions.bad_answer and not rules.exists():
        define_bad(dataset, decisions.bad_answer.kind, decisions.bad_answer.bar)
        added["bad_answer"] = dict(rules.values("kind", "bar").get())
    if decisions.aims and not AimSetting.objects.filter(dataset=dataset).exists():
        added["aims"] = {"catch": decisions.aims.catch, "block": decisions.aims.block}
        AimSetting.objects.create(dataset=dataset, **added["aims"])
    if decisions.kind_renames and adopt_renames(dataset, decisions.kind_renames):
        added["kind_renames"] = decisions.kind_renames
    if decisions.decline_phrases and not phrases_of(dataset):
        phrases = added["decline_phrases"] = decisions.decline_phrases
        DeclinePhrases.objects.update_or_create(dataset=dataset, defaults={"phrases": phrases})
    scores = Score.objects.filter(dataset=dataset).order_by().values_list("pin__digest", "pin")
    pin_ids = dict(scores.distinct())
    for record in decisions.calibrations:
        if record.pin in pin_ids:
            fields = make_storable(record.model_dump(include=set(_CALIBRATION_FIELDS)))
            calibration = Calibration.objects.create(
                dataset=dataset, pin_id=pin_ids[record.pin], created=record.time, **fields
            )
            added["calibrations"].append(calibration.pk)
    for setting in decisions.pin_settings:
        if pin_id := pin_ids.get(setting.pin):
            fields = setting.model_dump(mode="json", include=set(_SETTING_FIELDS))
            _, is_new = PinSetting.objects.get_or_create(
                dataset=dataset, pin_id=pin_id, defaults=fields
            )
            if is_new:
                added["pin_settings"].append({"pin": pin_id, **fields})
    return added


def remove_decisions(dataset: Dataset, added: AddedDecisions) -> None:
    """A decision that a lead has made or changed since the import stays."""
    if "bad_answer" in added:
        BadAnswer.objects.filter(dataset=dataset, **added["bad_answer"]).delete()
    if "aims" in added:
        AimSetting.objects.filter(dataset=dataset, **added["aims"]).delete()
    if "kind_renames" in added:
        drop_renames(dataset, added["kind_renames"])
    if added.get("decline_phrases") == phrases_of(dataset):
        DeclinePhrases.objects.filter(dataset=dataset).delete()
    Calibration.objects.filter(pk__in=added.get("calibrations", [])).delete()
    for setting in added.get("pin_settings", []):
        PinSetting.objects.filter(dataset=dataset, **setting).delete()


def _as_json(decision: Review | Calibration, field_names: Sequence[str]) -> Json:
    fields = {name: getattr(decision, name) for name in field_names}
    return {"pin": decision.pin.digest, **fields, "time": decision.created.isoformat()}
