"""A pin's title for a reader who knows no specs: "Ragas faithfulness", and its judge "mini"."""

from typing import Any, NamedTuple

from django.utils.text import Truncator

from evalapp.judging.metrics.declaration import Helper, Metric
from evalapp.judging.metrics.g_eval import without_drafted_wording
from evalapp.judging.metrics.tool_results import TOOL_RESULTS
from evalapp.judging.models import Judge, MetricPrompts, Pin
from labeling.datasets.models import Dataset

_LONGEST_VALUE = 40
_OPTIONS_IN_WORDS: dict[tuple[str, object], str] = {
    ("penalize_ambiguous_claims", True): "unsupported claims fail",
    ("strict_mode", True): "pass or fail",
    ("include_reason", False): "no reasons",
    ("async_mode", False): "one request at a time",
    ("eval_mode", "hybrid"): "a classifier gives the verdicts",
    ("eval_mode", "system_one"): "by a classifier alone",
    ("tool_results", True): "with tools' results",
    ("tool_results", False): "without tools' results",
    ("mode", "precision"): "precision only",
    ("mode", "recall"): "recall only",
    ("mode", "irrelevant"): "to irrelevant chunks",
    ("evaluation_params", "input_parameters"): "with arguments",
    ("should_exact_match", True): "exact match",
    ("should_consider_ordering", True): "in order",
    ("strict_order", False): "in any order",
}
_METRICS_IN_WORDS = {
    "faithfulness_with_hhem": "faithfulness with HHEM",
    "g_eval": "GEval",
    "tool_call_f1": "tool call F1",
    "ragas": "",
}


class PlainTitle(NamedTuple):
    name: str  # such as "Ragas faithfulness"
    details: str  # what tells it from other pins of that name and judge; often empty
    judge: str  # empty for an imported score

    @property
    def metric(self) -> str:
        return f"{self.name} ({self.details})" if self.details else self.name

    def __str__(self) -> str:
        return f"{self.metric} · {self.judge}" if self.judge else self.metric


def plain_title(pin: Pin, dataset_id: int | None = None) -> PlainTitle:
    """With a dataset, a lead's own prompts are named by their version in it."""
    if pin.is_external:
        return PlainTitle(_imported_name(pin), "imported", "")
    options = pin.options
    is_refitted = options.pop("weights", None)
    if pin.reads_tool_results:
        options[TOOL_RESULTS] = True
    details = [options_in_words(options), *_helper_models(pin)]
    if is_refitted:
        details.append(_own_weights(pin))
    if pin.prompts:
        details.append(_own_prompts(pin, dataset_id))
    if pin.mark:
        details.append(_mark_in_words(pin))
    name = metric_title(pin.metric) if pin.metric else pin.title
    return PlainTitle(name, ", ".join(filter(None, details)), pin.judge_label)


def title_of_pin(pin: Pin, dataset: Dataset) -> str:
    """An imported score keeps the name that its file gave it."""
    return pin.name if pin.is_external else str(plain_title(pin, dataset.pk))


def metric_title(metric: Metric) -> str:
    words = _METRICS_IN_WORDS.get(metric.name, _spaced(metric.name))
    return f"{metric.family.title} {words}".strip()


def options_in_words(options: dict[str, Any]) -> str:
    options = dict(without_drafted_wording(options))
    words = []
    if version := options.pop("question_version", None):
        words.append(f"drafted for {options.pop('name', 'a question')}")
        if version > 1:
            words.append(f"version {version}")
    words += [_option_in_words(name, value) for name, value in options.items()]
    return ", ".join(words)


def _option_in_words(name: str, value: Any) -> str:
    if name == "prompts":
        return f"own prompts, version {value}"
    if isinstance(value, list):
        value = "; ".join(value)
    if words := _OPTIONS_IN_WORDS.get((name, value)):
        return words
    shortened = Truncator(" ".join(str(value).split())).chars(_LONGEST_VALUE)
    return f"{_spaced(name)}: {shortened}"


def _imported_name(pin: Pin) -> str:
    name, metric = pin.definition["name"], _spaced(pin.definition["metric"])
    # Two imported scores may share a name, and then only the metric tells them apart.
    says_its_metric = metric.lower() in _spaced(name).lower() and not pin.mark
    return str(name) if says_its_metric else f"{name} {metric}"


def _helper_models(pin: Pin) -> list[str]:
    models = [pin.definition[kind] for kind in Helper if kind in pin.definition]
    return [f"with {model['model']}" for model in models if model.get("kind") != Judge.Kind.LOCAL]


def _own_prompts(pin: Pin, dataset_id: int | None) -> str:
    if dataset_id and pin.metric:
        for saved in MetricPrompts.objects.filter(dataset=dataset_id, metric=pin.metric.spec):
            if saved.texts == pin.prompts:
                return f"own prompts, version {saved.version}"
    # Prompts that an alignment only tried have no spec, and take no number from the others.
    named = [other for other in _pins_of_same_metric(pin) if other.spec or other.pk == pin.pk]
    prompts = [other.prompts for other in named if other.prompts]
    distinct = [texts for place, texts in enumerate(prompts) if texts not in prompts[:place]]
    return f"own prompts, set {distinct.index(pin.prompts) + 1}"


def _own_weights(pin: Pin) -> str:
    """Weights that an alignment only tried have no spec, and take no number from the others."""
    named = [other for other in _pins_of_same_metric(pin) if other.spec and other.pk != pin.pk]
    earlier = [other for other in named if "weights" in other.options and other.pk < pin.pk]
    return f"own weights, set {len(earlier) + 1}" if earlier else "own weights"


def _mark_in_words(pin: Pin) -> str:
    """A mark that is a hash becomes a number. The namesake without a mark counts as the first."""
    if pin.mark != pin.short and "templates=" not in pin.mark:
        return _spaced(pin.mark).replace("=", " ")
    namesakes = [
        other
        for other in _pins_of_same_metric(pin)
        if (other.options_text, other.judge_label) == (pin.options_text, pin.judge_label)
    ]
    earlier = [other for other in namesakes if other.mark and other.pk < pin.pk]
    return f"variant {len(earlier) + 2}"


def _pins_of_same_metric(pin: Pin) -> list[Pin]:
    same = Pin.objects.filter(
        definition__family=pin.definition["family"], definition__metric=pin.definition["metric"]
    )
    return list(same.order_by("pk"))


def _spaced(name: str) -> str:
    return name.replace("_", " ")
