"""Finds what a stored pin would be if it ran now, and a judge that still gives that very pin."""

from contextlib import suppress

from evalapp.judging.metrics.options import LOCAL
from evalapp.judging.models import Pin
from evalapp.judging.pins.defining import Choice, choose, define, judge_name_for
from evalapp.judging.pins.judges import judge_named
from evalapp.judging.pins.pin_diff import chief_differences
from evalapp.judging.pins.prompts import spec_with_own_number
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def successor(dataset: Dataset, pin: Pin, judge_name: str = "") -> tuple[Choice, list[str]]:
    """The pin's metric as it would run now, and in what that differs from the pin."""
    if pin.is_external:
        raise InputError(f"{pin.name} was imported, so there is no judge here to ask.")
    spec = spec_with_own_number(dataset, pin)
    choice = choose(spec, judge_named(judge_name or pin.judge or LOCAL), dataset)
    now = Pin(definition=define(choice))
    return choice, [] if now.definition == pin.definition else chief_differences(pin, now)


def judge_for(dataset: Dataset, pin: Pin) -> str | None:
    """The name of a judge under which the pin's SPEC gives this very pin in this dataset."""
    if name := judge_name_for(pin):
        with suppress(InputError):  # the SPEC may number prompts that another dataset holds
            if not successor(dataset, pin, name)[1]:
                return name
    return None
