"""The route that says how well a dataset's annotators agree with each other."""

from dataclasses import dataclass

from django.http import HttpResponse
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.shapes import Input, unvalidated_response
from evalapp.snapshots.reading import as_of
from labeling.annotation.leading.agreement import Agreement, measure_agreement
from labeling.errors import blaming
from labeling.oracle.steps import Step
from labeling.text.storable import Name

dataset_router = Router(tags=["Reports"])


@dataclass(frozen=True)
class AgreementReport(Agreement):
    model_labelled: bool


class AgreementQuery(Input):
    step: Name = Step.SUPPORT
    """A built-in step, the key of an own question, or `KEY@1` for a version of one."""
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""


@dataset_router.get("/agreement", response=AgreementReport)
def get_agreement(request: ApiRequest, query: Query[AgreementQuery]) -> HttpResponse:
    """How well the annotators agree, as `evalapp agreement --json` prints it."""
    with as_of(request.dataset, query.snapshot) as dataset:
        with blaming("step"):
            step = dataset.catalogue.step_named(query.step)
        figures = measure_agreement(dataset, step).as_json()
    return unvalidated_response(figures | {"model_labelled": dataset.model_labelled})
