"""The route that lists a dataset's pins, and the summary of a pin that other replies hold."""

from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document
from evalapp.judging.models import Pin
from evalapp.judging.scores.used_pins import pins_of
from labeling.text.storable import Json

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


def pin_summary(pin: Pin) -> Json:
    return {"pin": pin.short, "spec": pin.spec, "judge": pin.present_judge or None}


@dataset_router.get("/pins", response=Page[PinDetail])
def list_pins(request: ApiRequest, query: Query[Paging]) -> Page[Json]:
    """Those that have a score in this dataset."""
    return paginate(pins_of(request.dataset), query, lambda on_page: map(_detail, on_page))


def _detail(pin: Pin) -> Json:
    details = {"framework_version": pin.framework_version, "definition": pin.definition}
    return pin_summary(pin) | details
