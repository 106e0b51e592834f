"""Pins are made from package metadata and files, so that no framework has to be imported."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from evalapp.judging import nli
from evalapp.judging.metrics import Metric, parse_spec
from evalapp.judging.models import EXTERNAL, Judge, Pin
from evalapp.judging.outcomes import CannotRun
from labeling.text.storable import digest

Definition = dict[str, Any]


def pin_for(spec: str, judge: Judge) -> Pin:
    return stored_pin(define(*parse_spec(spec), judge), spec.strip(), judge.name)


def external_pin(name: str, metric: str) -> Pin:
    definition = {"family": EXTERNAL, "name": name, "metric": metric}
    return stored_pin(definition, f"{EXTERNAL}.{name}", "")


def stored_pin(definition: Definition, spec: str, judge: str) -> Pin:
    defaults = {"definition": definition, "spec": spec, "judge": judge}
    return Pin.objects.get_or_create(digest=digest(definition), defaults=defaults)[0]


def define(metric: Metric, options: dict[str, Any], judge: Judge) -> Definition:
    family = metric.family
    definition = {
        "family": family.name,
        "framework_version": _version(family.package),
        "metric": metric.name,
        "mode": options.get("eval_mode", "llm"),
        "options": options,
        "templates": _templates(family.package, metric.templates),
        "libraries": {name: _version(name) for name in family.parsers},
    }
    if judge.kind == Judge.Kind.LOCAL:
        return definition | {"judge": {"kind": judge.kind, **nli.DEFINITION}}
    place = digest(judge.replies)[:16] if judge.kind == Judge.Kind.RECORDING else judge.base_url
    return definition | {
        "judge": {"kind": judge.kind, "endpoint": place, "model": judge.model},
        "sampling": family.sampling,
        "reply_format": family.reply_format,
        "attempts": family.attempts,
    }


def verify(pin: Pin, judge: Judge) -> Metric:
    """The pin's metric, if this process would score exactly as the pin says."""
    if pin.metric is None:
        raise CannotRun(f"This worker does not know the metric {pin.spec}.")
    here = define(pin.metric, pin.options, judge)
    differences = [
        f"{key} is {here.get(key)} here and {pin.definition.get(key)} in the pin"
        for key in sorted(here.keys() | pin.definition.keys())
        if here.get(key) != pin.definition.get(key)
    ]
    if differences:
        raise CannotRun(f"This worker differs from pin {pin.short}: {'; '.join(differences)}.")
    return pin.metric


@cache
def _version(package: str) -> str:
    return metadata.version(package)


@cache
def _templates(package: str, files: tuple[str, ...]) -> str:
    locate = metadata.distribution(package).locate_file
    texts = (Path(str(locate(f"{package}/{name}"))).read_bytes() for name in files)
    return hashlib.sha256(b"".join(texts)).hexdigest()[:16]
