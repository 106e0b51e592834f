"""Stores a lead's choice of which labels a pin is compared with, and which way it runs."""

from django.db import transaction

from evalapp.comparison.loading.oracles import Reader, is_unpaired, oracle_name, title_of
from evalapp.comparison.models import PinSetting
from evalapp.judging.models import Pin
from evalapp.stats.direction import Direction
from labeling.annotation.models import Rating
from labeling.audit import log
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import rated
from labeling.oracle.specs import ORACLES


def setting_of(dataset: Dataset, pin: Pin) -> PinSetting:
    stored = PinSetting.objects.filter(dataset=dataset, pin=pin).first()
    return stored or PinSetting(dataset=dataset, pin=pin)


def possible_pairings(dataset: Dataset) -> list[str]:
    """What a pin can be paired with: each kind of labels, and each metric of imported ratings."""
    ratings = Rating.objects.filter(row__dataset=dataset).order_by("metric")
    return list(dict.fromkeys([*ORACLES, *ratings.values_list("metric", flat=True).distinct()]))


@transaction.atomic
def change_setting(
    dataset: Dataset, pin: Pin, *, direction: str | None = None, paired_with: str | None = None
) -> None:
    """None leaves a setting as it is, and an empty text lets the pin's metric decide."""
    dataset.require_open()
    if direction and direction not in list(Direction):
        raise InputError("The better score is the higher or the lower one.")
    if paired_with and paired_with not in (choices := possible_pairings(dataset)):
        raise InputError(f"A pin is paired with one of: {', '.join(choices)}.")
    lock_dataset(dataset.pk)
    setting = setting_of(dataset, pin)
    before = setting.direction, setting.paired_with
    if direction is not None:
        setting.direction = direction
    if paired_with is not None:
        setting.paired_with = paired_with
    if (setting.direction, setting.paired_with) != before:
        setting.save()
        log.record(log.Kind.DECISION, f"Pin {pin.short}: {describe_reading(dataset, pin)}", dataset)


def describe_reading(dataset: Dataset, pin: Pin) -> str:
    reading = Reader(dataset).read(pin)
    better = f"A {reading.direction} score is better."
    if is_unpaired(reading.oracle):
        return f"{better} It is compared with no labels."
    asked = title_of(reading.oracle.removeprefix(rated(""))).lower()
    return f"{better} It is compared with the {oracle_name(dataset, reading.oracle)} for {asked}."
