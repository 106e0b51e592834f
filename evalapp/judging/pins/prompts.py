"""The versions of a lead's own prompts for a metric."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.metrics.templates import changed_prompts
from evalapp.judging.metrics.tool_results import TOOL_RESULTS, can_read_tool_results
from evalapp.judging.models import MetricPrompts, Pin
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import make_storable


def versions(dataset: Dataset, metric: Metric) -> QuerySet[MetricPrompts]:
    return MetricPrompts.objects.filter(dataset=dataset, metric=metric.spec)


def version_in(dataset: Dataset, metric: Metric, version: int | None) -> MetricPrompts:
    """Without a number, the newest."""
    stored = {saved.version: saved for saved in versions(dataset, metric)}
    if version is None and not stored:
        raise InputError(f"{dataset} has no prompts of its own for {metric.spec}.")
    number = max(stored) if version is None else version
    if number not in stored:
        known = ", ".join(map(str, stored)) or "none"
        raise InputError(
            f"{dataset} has no version {version} of the prompts of {metric.spec}. It has: {known}."
        )
    return stored[number]


def prompts_of(dataset: Dataset, metric: Metric, version: int) -> dict[str, str]:
    return dict(version_in(dataset, metric, version).texts)


def save_prompts(
    dataset: Dataset, metric: Metric, typed: Mapping[str, str], author: str
) -> MetricPrompts:
    """The version with these texts, which is a new one unless they were saved before."""
    texts = make_storable(changed_prompts(metric, typed))
    if not texts:
        raise InputError("These are the framework's own prompts. Change one to make a version.")
    draft = MetricPrompts(dataset=dataset, metric=metric.spec, texts=texts, author=author)
    return add_version(draft)


@transaction.atomic
def add_version(draft: MetricPrompts) -> MetricPrompts:
    """Stores the draft, or returns the dataset's version that has its texts already.

    A draft that comes from elsewhere keeps its number if that is free, so that its spec stays the
    same. Any other draft gets the next number.
    """
    lock_dataset(draft.dataset_id)
    earlier = list(MetricPrompts.objects.filter(dataset=draft.dataset_id, metric=draft.metric))
    for saved in earlier:
        if saved.texts == draft.texts:
            return saved
    taken = {saved.version for saved in earlier}
    if draft.version is None or draft.version in taken:
        draft.version = max(taken, default=0) + 1
    draft.save()
    return draft


def version_of(dataset: Dataset, pin: Pin) -> MetricPrompts | None:
    """The dataset's version that holds the pin's prompts."""
    if not (pin.metric and pin.prompts):
        return None
    saved_versions = versions(dataset, pin.metric)
    return next((saved for saved in saved_versions if saved.texts == pin.prompts), None)


def number_in_spec(spec: str) -> int | None:
    """The version of prompts that a spec names. An imported pin's spec may be any text."""
    try:
        return parse_spec(spec)[1].get("prompts")
    except InputError:
        return None


def spec_with_own_number(dataset: Dataset, pin: Pin, has_tool_results: bool | None = None) -> str:
    """The pin's spec, with its prompts under the number that they have in this dataset.

    Datasets share a pin, and its stored spec has the number of the first one that ran it.
    Whether it has to name `tool_results` depends on the dataset too. A caller with many pins
    passes `has_tool_results`, which saves a query for each.
    """
    saved = version_of(dataset, pin)
    number = number_in_spec(pin.spec) if saved else None
    spec = pin.spec
    if saved and number not in (None, saved.version):
        metric, options = parse_spec(spec)
        spec = write_spec(metric, options | {"prompts": saved.version})
    return spec_reading_like(dataset, pin, spec, has_tool_results)


def spec_reading_like(
    dataset: Dataset, pin: Pin, spec: str, has_tool_results: bool | None = None
) -> str:
    """The spec, which says what the pin reads only where this dataset's default is another."""
    if not (pin.metric and can_read_tool_results(pin.metric, pin.options)):
        return spec
    if has_tool_results is None:
        has_tool_results = dataset.has_tool_results()
    is_default = pin.reads_tool_results == has_tool_results
    if is_default and TOOL_RESULTS not in spec.lower():
        return spec
    try:
        metric, options = parse_spec(spec)
    except InputError:  # An imported pin's spec may be any text.
        return spec
    options.pop(TOOL_RESULTS, None)
    if not is_default:
        options[TOOL_RESULTS] = pin.reads_tool_results
    return write_spec(metric, options)
