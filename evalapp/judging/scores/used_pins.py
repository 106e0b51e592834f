"""The pins that have scored a dataset's rows."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Q, QuerySet

from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.metrics.tool_results import TOOL_RESULTS
from evalapp.judging.models import EXTERNAL, Pin, Score
from evalapp.judging.pins.drafted_judge import spec_in_brief
from evalapp.judging.pins.prompts import spec_with_own_number
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_LONGEST_SHOWN = 200  # characters of a spec


def pins_of(dataset: Dataset) -> QuerySet[Pin]:
    used = Score.objects.filter(dataset=dataset).values("pin")
    return Pin.objects.filter(pk__in=used).order_by("pk")


def used_among(dataset: Dataset, pins: QuerySet[Pin]) -> list[Pin]:
    """Unlike `pins_of`, it stops reading scores once it has found one of each pin."""
    return [pin for pin in pins.order_by("pk") if pin.scores.filter(dataset=dataset).exists()]


def pins_with_winners(dataset: Dataset) -> QuerySet[Pin]:
    """Also the winners of aligning that have had only trials here. A loser has no spec."""
    used = Score.objects.filter(dataset=dataset).values("pin")
    tried = Score.with_trials.filter(dataset=dataset).values("pin")
    return Pin.objects.filter(Q(pk__in=used) | Q(pk__in=tried) & ~Q(spec="")).order_by("pk")


def pin_in(dataset: Dataset, text: str, *, with_winners: bool = False) -> Pin:
    """Finds the dataset's pin by the start of its id, or by a spec that only it has."""
    pins = pins_with_winners(dataset) if with_winners else pins_of(dataset)
    text = text.strip()
    if "." not in text:
        fitting = [pin for pin in pins if text and pin.digest.startswith(text.lower())]
    elif text.startswith(f"{EXTERNAL}."):
        fitting = [pin for pin in pins if pin.is_imported_as(text)]
    else:
        fitting = _pins_with_spec(dataset, pins, text)
    if len(fitting) == 1:
        return fitting[0]
    listed = "; ".join(_describe(dataset, pin) for pin in fitting or pins)
    count = "more than one pin" if fitting else "no pin"
    raise InputError(f"{dataset} has {count} {text!r}. Its pins: {listed or 'none'}.")


def spec_in(dataset: Dataset, pin: Pin) -> str:
    """The spec that means this pin in this dataset.

    Imported pins that share a name get their metric added, and prompts get the dataset's number.
    """
    namesakes = Pin.objects.filter(spec=pin.spec).exclude(pk=pin.pk)
    if pin.is_external and used_among(dataset, namesakes):
        return pin.spec_with_metric
    return spec_with_own_number(dataset, pin)


def spec_or_id(dataset: Dataset, pin: Pin) -> str:
    """The id stands in for a spec that is too long to read, or to put in a link."""
    spec = spec_in(dataset, pin)
    return spec if len(spec) <= _LONGEST_SHOWN else pin.short


def word_for_pin(dataset: Dataset, pin: Pin) -> str:
    """What to type for this pin in a command: its spec, or its id if the spec fits others too."""
    spec = spec_or_id(dataset, pin)
    with suppress(InputError):
        if pin_in(dataset, spec) == pin:
            return spec
    return pin.short


def _describe(dataset: Dataset, pin: Pin) -> str:
    described = f"{pin.short} is {spec_in_brief(spec_in(dataset, pin))}"
    return f"{described} under {pin.judge_label}" if pin.judge_label else described


def _pins_with_spec(dataset: Dataset, pins: Iterable[Pin], typed: str) -> list[Pin]:
    """Unless the spec says which, the pins that read tools' results come before the others."""
    alike = [pin for pin in pins if _is_same_spec(spec_in(dataset, pin), typed)]
    if not alike:
        return []
    wanted = parse_spec(typed)[1].get(TOOL_RESULTS)
    if wanted is None:
        return [pin for pin in alike if pin.reads_tool_results] or alike
    return [pin for pin in alike if pin.reads_tool_results == wanted]


def _is_same_spec(of_pin: str, typed: str) -> bool:
    """Whatever either says of tools' results."""
    wanted_metric, wanted_options = parse_spec(typed)
    try:
        metric, options = parse_spec(of_pin)
    except InputError:  # an imported pin's spec may be any text
        return False
    unsaid = {TOOL_RESULTS: None}
    return metric == wanted_metric and options | unsaid == wanted_options | unsaid
