"""The routes that list a dataset's pins and set how they are read, and a pin's summary."""

from typing import Literal

from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document, Input
from evalapp.comparison.loading.oracles import Reader
from evalapp.comparison.loading.pin_settings import change_setting
from evalapp.judging.models import Pin
from evalapp.judging.pins.prompts import spec_with_own_number
from evalapp.judging.scores.used_pins import pins_of
from evalapp.stats.direction import Direction
from labeling.datasets.models import Dataset
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Scores"])


class PinSummary(Document):
    pin: str
    """Its id. Two scores are comparable only under one pin."""
    spec: str
    """The metric and its options, as they were first given."""
    judge: str | None
    """Null for imported scores, and once the judge of that name has been given another model."""


class PinDetail(PinSummary):
    framework_version: str | None
    definition: Json
    """Everything that decides its scores."""


class PinSettings(PinSummary):
    hidden: bool
    better: Direction
    compared_with: str
    """The name of an oracle. It begins with `unpaired:` if no labels ask what the pin asks."""


class PinChange(Input):
    hidden: bool | None = None
    """A hidden pin is left out of the decision and the reports. Its scores stay."""
    better: Literal["higher", "lower", "default"] | None = None
    """`default` leaves it to the metric."""
    pair_with: Name | None = None
    """The labels that ask what it asks, such as `rating` or the key of an own question.
    `default` leaves it to the metric."""


def pin_summary(dataset: Dataset, pin: Pin, has_tool_results: bool | None = None) -> Json:
    spec = spec_with_own_number(dataset, pin, has_tool_results)
    return {"pin": pin.short, "spec": spec, "judge": pin.present_judge or None}


@dataset_router.get("/pins", response=Page[PinDetail])
def list_pins(request: ApiRequest, query: Query[Paging]) -> Page[Json]:
    """Those that have a score in this dataset."""
    dataset = request.dataset
    return paginate(pins_of(dataset), query, lambda pins: (_detail(dataset, pin) for pin in pins))


@dataset_router.get("/pins/{pin}/settings", response=PinSettings)
def get_pin_settings(request: ApiRequest, pin: str) -> Json:
    """Whether the pin is hidden, which labels it is compared with, and which score is better."""
    return _settings(request.dataset, pin_with_id(request.dataset, pin))


@dataset_router.patch("/pins/{pin}/settings", response=PinSettings)
def change_pin_settings(request: ApiRequest, pin: str, body: PinChange) -> Json:
    """Only the keys that you send change, as with `evalapp pin`."""
    found = pin_with_id(request.dataset, pin)
    change_setting(
        request.dataset,
        found,
        direction="" if body.better == "default" else body.better,
        paired_with="" if body.pair_with == "default" else body.pair_with,
        is_hidden=body.hidden,
    )
    return _settings(request.dataset, found)


def pin_with_id(dataset: Dataset, short_id: str) -> Pin:
    for pin in pins_of(dataset):
        if pin.short == short_id:
            return pin
    raise not_found("pin")


def _settings(dataset: Dataset, pin: Pin) -> Json:
    reading = Reader(dataset).read(pin)
    return pin_summary(dataset, pin) | {
        "hidden": reading.is_hidden,
        "better": reading.direction,
        "compared_with": reading.oracle,
    }


def _detail(dataset: Dataset, pin: Pin) -> Json:
    details = {"framework_version": pin.framework_version, "definition": pin.definition}
    return pin_summary(dataset, pin) | details
