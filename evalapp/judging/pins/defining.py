"""Makes a pin from a spec and a judge, and checks later that a worker and judge still fit it.

A definition comes from package metadata and files, so that no framework has to be imported.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from evalapp.judging.endpoints.endpoint import with_sampling
from evalapp.judging.local import answers, embeddings
from evalapp.judging.local.combiner import Combiner, combiner_for
from evalapp.judging.metrics.declaration import Helper, Metric, accepted_format, mode
from evalapp.judging.metrics.installed import fingerprint, version
from evalapp.judging.metrics.options import LOCAL
from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.metrics.templates import check_prompts_fit_rubric
from evalapp.judging.metrics.tool_results import TOOL_RESULTS, can_read_tool_results
from evalapp.judging.models import EXTERNAL, Judge, Pin
from evalapp.judging.outcomes import CannotRun
from evalapp.judging.pins.judges import helper_named, local_judge, model_of, require_in_use
from evalapp.judging.pins.naming import rename_namesakes
from evalapp.judging.pins.pin_diff import Aspect, diff, differences_in
from evalapp.judging.pins.prompts import prompts_of
from evalapp.judging.pins.titles import plain_title
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import digest

Definition = dict[str, Any]
_LOCAL_HELPERS = {Helper.EMBEDDINGS: embeddings.DEFINITION, Helper.SYSTEM_ONE: answers.DEFINITION}


@dataclass(frozen=True)
class Choice:
    """A spec and a judge, with the metric, helper model and prompts that the spec names."""

    spec: str
    metric: Metric
    options: dict[str, Any]
    judge: Judge
    helper: Judge | None = None  # None if the metric needs none, or takes the local one
    prompts: dict[str, str] = field(default_factory=dict)
    tool_results: bool = False  # The judge reads them as context, after the chunks.

    def pin(self) -> Pin:
        judge_name = self.judge.name if self.metric.needs_judge else ""
        return stored_pin(define(self), self.spec, judge_name)

    @property
    def paid_models(self) -> list[Judge]:
        """The models that it calls over HTTP."""
        helpers = [self.helper] if self.helper else []
        if self.metric.asks_the_judge(self.options) and self.judge.kind == Judge.Kind.ENDPOINT:
            return [self.judge, *helpers]
        return helpers


def choose(spec: str, judge: Judge, dataset: Dataset) -> Choice:
    require_in_use(judge)
    metric, options = parse_spec(spec)
    kind = metric.helper(options)
    helper = helper_named(kind, options.pop(kind, LOCAL)) if kind else None
    prompts_version = options.pop("prompts", None)
    if judge.kind == Judge.Kind.LOCAL and (metric.needs_llm or prompts_version):
        subject = "Your own prompts take" if prompts_version else f"{metric.spec} takes"
        raise InputError(f"{subject} a language model, and the judge local is a classifier.")
    if kind == Helper.SYSTEM_ONE and helper is None and metric.needs_llm:
        raise InputError(
            f"The System One model local cannot answer {metric.spec}. "
            "Name another with system_one_model=NAME, or leave eval_mode out."
        )
    if "weights" in options:
        if judge.kind != Judge.Kind.LOCAL or mode(options) != "llm":
            raise InputError("weights takes the judge local, and no eval_mode.")
        options["weights"] = Combiner.parse(options["weights"]).as_option()
    prompts = prompts_of(dataset, metric, prompts_version) if prompts_version else {}
    check_prompts_fit_rubric(options, prompts)
    tool_results = options.pop(TOOL_RESULTS, None)
    if tool_results is None:
        # Where no row has a tool's result, the pin stays the one that has scored the rows so far.
        tool_results = can_read_tool_results(metric, options) and dataset.has_tool_results()
    return Choice(spec.strip(), metric, options, judge, helper, prompts, tool_results)


def judge_when_none_is_named(specs: Iterable[str]) -> Judge:
    """Every run has a judge. The local one stands in where no metric would ask it anything."""
    for spec in specs:
        if parse_spec(spec)[0].needs_judge:
            raise InputError(f"{spec} takes --judge.")
    return local_judge()


def external_pin(name: str, metric: str) -> Pin:
    definition = {"family": EXTERNAL, "name": name, "metric": metric}
    return stored_pin(definition, f"{EXTERNAL}.{name}", "")


def stored_pin(definition: Definition, spec: str, judge: str) -> Pin:
    defaults = {"definition": definition, "spec": spec, "judge": judge}
    pin, is_new = Pin.objects.get_or_create(digest=digest(definition), defaults=defaults)
    if is_new:
        rename_namesakes(pin)
    elif spec and not pin.spec:
        pin.spec = spec
        pin.save(update_fields=["spec"])
    return pin


def define(choice: Choice) -> Definition:
    """Everything that decides a score. Its digest is the pin's id, so no key may be renamed."""
    metric = choice.metric
    judge = choice.judge
    family = metric.family
    definition: Definition = {
        "family": family.name,
        "framework_version": version(family.package),
        "metric": metric.name,
        "mode": mode(choice.options),
        "options": choice.options,
        "templates": fingerprint(metric.templates),
        "libraries": {name: version(name) for name in family.parsers},
        "judge": _model_definition(judge) if metric.needs_judge else {},
    }
    if weights := choice.options.get("weights"):
        definition["judge"] |= Combiner.parse(weights).as_definition()
    if choice.prompts:
        definition["prompts"] = choice.prompts
    if choice.tool_results:
        definition[TOOL_RESULTS] = True
    if metric.classifier:
        definition["classifier"] = metric.classifier
    if kind := metric.helper(choice.options):
        definition[kind.value] = (
            _model_definition(choice.helper) if choice.helper else _LOCAL_HELPERS[kind]
        )
    if judge.kind == Judge.Kind.LOCAL or not metric.needs_judge:
        return definition
    return definition | {
        "sampling": with_sampling(family.sampling, judge.sampling(family), judge.refuses),
        "reply_format": accepted_format(family.reply_format, judge.refuses),
        "attempts": family.attempts,
    }


def digest_without_tool_results(definition: Definition) -> str:
    """The id of the pin that gives the same score wherever a row has no tool's result."""
    return digest({key: value for key, value in definition.items() if key != TOOL_RESULTS})


def verify(pin: Pin, judge: Judge, helper: Judge | None) -> Metric:
    """The pin's metric, if this process would score exactly as the pin says."""
    if pin.metric is None:
        raise CannotRun(f"This worker does not know the metric {pin.spec}.")
    here = _as_of_now(pin, judge, helper)
    if here.definition != pin.definition:
        raise CannotRun(
            describe_judge_change(pin, judge, helper)
            or f"This worker differs from the pin of {plain_title(pin)}: "
            f"{_in_words(diff(here, pin), 'here')}. "
            "Resume on a worker that fits the pin, or start a new run."
        )
    return pin.metric


def describe_judge_change(pin: Pin, judge: Judge, helper: Judge | None) -> str | None:
    """Why these judges no longer fit the pin. What `adapting` mends does not count."""
    if pin.metric is None:
        return None
    if has_another_local_judge(pin):
        return (
            f"Pin {pin.short} was made with another version of the judge local. "
            "Its scores stay. Start a new run, which makes a new pin."
        )
    aspects = diff(_as_of_now(pin, judge, helper), Pin(definition=adapted_definition(pin, judge)))
    judge_aspects = [aspect for aspect in aspects if aspect.name == "judge"]
    if changes := _in_words(judge_aspects, "now"):
        advice = "Start a new run, or change it back."
        metric = plain_title(pin).metric
        return f"The judge has changed since {metric} was pinned: {changes}. {advice}"
    return None


def has_another_local_judge(pin: Pin) -> bool:
    """Whether its verdicts came from a local judge that this release cannot run."""
    # The weights of a refitted pin are its own, so they do not depend on the release.
    own = ("weights", "cut") if "weights" in pin.options else ()
    models = (pin.definition.get(key, {}) for key in ("judge", Helper.SYSTEM_ONE))
    return any(
        model.get(key) != value
        for model in models
        if model.get("kind") == Judge.Kind.LOCAL
        for key, value in answers.DEFINITION.items()
        if key not in own
    )


def adapted_definition(pin: Pin, judge: Judge) -> Definition:
    """The pin's definition, changed for what its judge has since been found to refuse or add."""
    definition: Definition = pin.definition
    if "sampling" not in definition:
        return definition
    definition = definition | {
        "sampling": with_sampling(definition["sampling"], {}, judge.refuses),
        "reply_format": accepted_format(definition["reply_format"], judge.refuses),
    }
    if judge.strip_thinking:
        definition["judge"] = definition["judge"] | {"strip_thinking": True}
    return definition


def judge_name_for(pin: Pin) -> str | None:
    """A judge in use under which the pin's spec gives this very pin. Its own judge comes first."""
    if pin.metric is None:
        return None
    try:
        kind = pin.metric.helper(pin.options)
        _, options = parse_spec(pin.spec)
        helper = helper_named(kind, options.get(kind, LOCAL)) if kind else None
        combiner_for(pin.metric.name, pin.options.get("weights"))
    except InputError:  # its helper model is gone, or it was imported with options unknown here
        return None
    in_use = Judge.objects.filter(retired=False, kind=pin.definition["judge"].get("kind"))
    if pin.needs_no_judge:  # Every run names a judge, and this one is always there.
        in_use = Judge.objects.filter(pk=local_judge().pk)
    for judge in sorted(in_use, key=lambda judge: (judge.name != pin.judge, judge.name)):
        if _as_of_now(pin, judge, helper).definition == pin.definition:
            return judge.name
    return None


def _as_of_now(pin: Pin, judge: Judge, helper: Judge | None) -> Pin:
    """The unsaved pin that the same choice would give in this process today."""
    assert pin.metric
    choice = Choice(
        pin.spec, pin.metric, pin.options, judge, helper, pin.prompts, pin.reads_tool_results
    )
    return Pin(definition=define(choice))


def _in_words(aspects: list[Aspect], where: str) -> str:
    return "; ".join(
        f"{key} is {current} {where} and {pinned} in the pin"
        for key, current, pinned in differences_in(aspects)
    )


def pin_named(short: str) -> Pin:
    pins = list(Pin.objects.filter(digest__startswith=short.strip().lower())[:2])
    if len(pins) != 1:
        count = "more than one pin" if pins else "no pin"
        raise InputError(f"There is {count} {short!r}. `evalapp report` lists a dataset's pins.")
    return pins[0]


def _model_definition(judge: Judge) -> Definition:
    settings = {
        "api_version": judge.api_version,
        "unwrap_fences": judge.unwrap_fences,
        "strip_thinking": judge.strip_thinking,
    }
    return model_of(judge) | {name: value for name, value in settings.items() if value}
