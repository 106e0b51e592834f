"""Flags that say which rows, labels and pin a comparison is about."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from evalapp.cli.common import add_rag_version
from evalapp.comparison.scope import Scope
from evalapp.gate.rules import share_in
from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.models import EXTERNAL, Pin, Score
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def add_scope(parser: ArgumentParser) -> None:
    add_rag_version(parser)
    flag = parser.add_argument
    flag("--slice", default="", metavar="S", help="such as tag:lang=en or length:short")
    flag("--blind", action="store_true", help="without the labels made after seeing scores")
    flag("--ratings", action="store_true", help="against imported ratings, in place of labels")


def scope_of(options: Namespace) -> Scope:
    before, after = getattr(options, "versions", None) or ("", "")
    return Scope(
        options.rag_version or "", options.slice, options.blind, before, after, options.ratings
    )


def share(text: str) -> float:
    try:
        return share_in(text)
    except InputError as error:
        raise ArgumentTypeError(error) from error


def pins_of(dataset: Dataset) -> list[Pin]:
    used = Score.objects.filter(dataset=dataset).values("pin")
    return list(Pin.objects.filter(pk__in=used).order_by("pk"))


def pin_in(dataset: Dataset, text: str) -> Pin:
    """By the start of its id, or by its SPEC where that names just one."""
    pins, text = pins_of(dataset), text.strip()
    if "." not in text:
        fitting = [pin for pin in pins if text and pin.digest.startswith(text.lower())]
    elif text.startswith(f"{EXTERNAL}."):
        fitting = [pin for pin in pins if pin.spec == text]
    else:
        fitting = [pin for pin in pins if _is_of(pin, text)]
    if len(fitting) == 1:
        return fitting[0]
    listed = "; ".join(f"{pin.short}, {pin.spec} {pin.judge}".strip() for pin in fitting or pins)
    count = "more than one pin" if fitting else "no pin"
    raise InputError(f"{dataset} has {count} {text!r}. Its pins: {listed or 'none'}.")


def _is_of(pin: Pin, spec: str) -> bool:
    wanted = parse_spec(spec)
    try:
        return parse_spec(pin.spec) == wanted
    except InputError:  # an imported pin's spec may be any text
        return False
