"""Stores a lead's choice of whether a pin is compared, with which labels, and which way."""

from django.db import transaction

from evalapp.comparison.loading.oracles import (
    Reader,
    is_unpaired,
    oracle_name,
    title_of,
    why_outdated,
)
from evalapp.comparison.models import PinSetting
from evalapp.judging.models import Pin
from evalapp.judging.pins.answering import Answered, answered_by_name
from evalapp.judging.pins.titles import title_of_pin
from evalapp.judging.scores.used_pins import pins_of, used_among
from evalapp.stats.direction import Direction
from labeling.annotation.models import Rating
from labeling.audit import log
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle, oracle_title, rated
from labeling.oracle.specs import ORACLES


def setting_of(dataset: Dataset, pin: Pin) -> PinSetting:
    stored = PinSetting.objects.filter(dataset=dataset, pin=pin).first()
    return stored or PinSetting(dataset=dataset, pin=pin)


def hidden_pins(dataset: Dataset) -> list[Pin]:
    hidden = PinSetting.objects.filter(dataset=dataset, is_hidden=True)
    if not (pin_ids := list(hidden.values_list("pin", flat=True))):
        return []
    return used_among(dataset, Pin.objects.filter(pk__in=pin_ids))


def possible_pairings(dataset: Dataset) -> dict[str, str]:
    """What a pin can be paired with, as it is stored and in words."""
    choices = {str(oracle): oracle_title(oracle) for oracle in ORACLES}
    choices[Oracle.RATING] = "The rating of the whole answer"
    catalogue = dataset.catalogue
    for question in catalogue.questions.values():
        choices[Answered(question, question.version).name] = question.current.text
    ratings = Rating.objects.filter(row__dataset=dataset).order_by("metric")
    for metric in ratings.values_list("metric", flat=True).distinct():
        if answered_by_name(catalogue, metric) is None:
            choices.setdefault(metric, oracle_title(metric))
    return choices


def _checked_pairing(dataset: Dataset, typed: str) -> str:
    """The pairing as it is stored. That with an own question holds for its present version."""
    answered = answered_by_name(dataset.catalogue, typed)
    if answered and answered.is_outdated:
        question = answered.question
        raise InputError(
            f"The question {question.key} is now at version {question.version}: "
            f"{question.current.text} Pair the pin again if it asks that."
        ).at("pair_with")
    if answered:
        return answered.name
    if typed not in (choices := possible_pairings(dataset)):
        names = ", ".join(choice.partition("@")[0] for choice in choices)
        raise InputError(f"A pin is paired with one of: {names}.").at("pair_with")
    return typed


def read_alike(dataset: Dataset, old: Pin, new: Pin) -> None:
    """Gives a pin that asks what an older one asked the same pairing and direction."""
    if setting := PinSetting.objects.filter(dataset=dataset, pin=old).first():
        same = {"direction": setting.direction, "paired_with": setting.paired_with}
        PinSetting.objects.get_or_create(dataset=dataset, pin=new, defaults=same)


@transaction.atomic
def change_setting(
    dataset: Dataset,
    pin: Pin,
    *,
    direction: str | None = None,
    paired_with: str | None = None,
    is_hidden: bool | None = None,
) -> None:
    """None leaves a setting as it is, and an empty text lets the pin's metric decide."""
    dataset.require_open()
    if direction and direction not in list(Direction):
        raise InputError("The better score is the higher or the lower one.")
    lock_dataset(dataset.pk)
    setting = setting_of(dataset, pin)
    before = setting.direction, setting.paired_with
    # A form sends a lapsed pairing back as it is when only the direction is changed.
    is_lapsed_one = paired_with == setting.paired_with and "@" in setting.paired_with
    if paired_with and not is_lapsed_one:
        paired_with = _checked_pairing(dataset, paired_with)
    if direction is not None:
        setting.direction = direction
    if paired_with is not None:
        setting.paired_with = paired_with
    if (setting.direction, setting.paired_with) != before:
        setting.save()
        log.record(log.Kind.DECISION, f"Pin {pin.short}: {describe_reading(dataset, pin)}", dataset)
    if is_hidden not in (None, setting.is_hidden):
        _hide_or_show(dataset, setting, bool(is_hidden))


def _hide_or_show(dataset: Dataset, setting: PinSetting, is_hidden: bool) -> None:
    name = title_of_pin(setting.pin, dataset)
    if is_hidden and len(hidden_pins(dataset)) + 1 >= pins_of(dataset).count():
        words = f"{name} is the only pin left to compare. Show another before you hide it."
        raise InputError(words).at("hidden")
    setting.is_hidden = is_hidden
    setting.save()
    words = f"Hid the pin {name}." if is_hidden else f"Showed the pin {name} again."
    log.record(log.Kind.DECISION, words, dataset)


def describe_reading(dataset: Dataset, pin: Pin) -> str:
    reading = Reader(dataset).read(pin)
    better = f"A {reading.direction} score is better."
    if outdated := why_outdated(dataset.catalogue, reading.oracle):
        return f"{better} It is compared with no labels, since it {outdated}."
    if question := dataset.catalogue.questions.get(reading.oracle):
        asked = f"the question {question.key}: {question.current.text}"
        return f"{better} It is compared with the {dataset.oracle_name} for {asked}"
    if is_unpaired(reading.oracle):
        return f"{better} It is compared with no labels."
    asked = title_of(reading.oracle.removeprefix(rated(""))).lower()
    return f"{better} It is compared with the {oracle_name(dataset, reading.oracle)} for {asked}."
