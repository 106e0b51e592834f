"""Keeps the name of each pin unique, and true after its judge has been edited.

Pins that would have the same name are namesakes. All but one get a mark that tells them apart.
"""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q

from evalapp.judging.models import Judge, Pin, Run, Score
from evalapp.judging.pins.judges import is_the_model
from evalapp.judging.pins.pin_diff import ABSENT, diff, differences_in

_LONGEST_MARK = 40


def rename_all() -> None:
    _rename(Q())


def name_unnamed_pins() -> None:
    """Names the pins that a migration has left unnamed."""
    unnamed = Pin.objects.filter(is_unnamed=True)
    if unnamed.exists():
        rename_all()
        unnamed.update(is_unnamed=False)


def rename_namesakes(pin: Pin) -> None:
    """Call it after a pin is made or takes another's place. It refreshes the given pin too."""
    if pin.is_external:
        _rename(Q(definition__name=pin.definition["name"]))
    else:
        _rename(Q(definition__metric=pin.definition["metric"]))
    pin.refresh_from_db(fields=["judge_changed", "mark"])


def _mark_namesakes(pins: Sequence[Pin], used: Collection[int]) -> None:
    """Sets `judge_changed` and `mark`. Of namesakes, the oldest used pin stays unmarked."""
    by_name = {judge.name: judge for judge in Judge.objects.all()}
    unmarked: dict[str, Pin] = {}
    for pin in sorted(pins, key=lambda pin: (pin.pk not in used, pin.pk)):
        judge = None if pin.is_external else by_name.get(pin.judge)
        pin.judge_changed = judge is not None and not is_the_model(judge, pin.definition["judge"])
        pin.mark = ""
        unmarked.setdefault(pin.name, pin)
    taken = set(unmarked)
    for pin in pins:
        namesake = unmarked[pin.name]
        if namesake is not pin:
            pin.mark = _difference(pin, namesake) or pin.short
            if pin.name in taken:
                pin.mark = pin.short
            taken.add(pin.name)


def _rename(which: Q) -> None:
    pins = list(Pin.objects.filter(which).order_by("pk"))
    before = {pin.pk: (pin.judge_changed, pin.mark) for pin in pins}
    # A pin that the check has replaced before any row is shown nowhere, so it gives up its name.
    in_a_run = Run.pins.through.objects.filter(pin=OuterRef("pk"))
    has_scores = Score.objects.filter(pin=OuterRef("pk"))
    used = Pin.objects.filter(which).filter(Exists(in_a_run) | Exists(has_scores))
    _mark_namesakes(pins, set(used.values_list("pk", flat=True)))
    changed = [pin for pin in pins if (pin.judge_changed, pin.mark) != before[pin.pk]]
    Pin.objects.bulk_update(changed, ["judge_changed", "mark"])


def _difference(pin: Pin, namesake: Pin) -> str | None:
    """What sets it apart, if that can be said in a few words."""
    if pin.is_external:
        mark = pin.metric_name
    elif pin.framework_version != namesake.framework_version:
        mark = f"version {pin.framework_version}"
    else:
        differences = differences_in(diff(pin, namesake))
        if len(differences) != 1:
            return None
        key, value, _ = differences[0]
        setting = key.rpartition(".")[2]
        mark = {"true": setting, ABSENT: f"no {setting}"}.get(value, f"{setting}={value}")
    return mark if len(mark) <= _LONGEST_MARK else None
