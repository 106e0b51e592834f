"""The route that says how well a dataset's annotators agree with each other."""

from dataclasses import dataclass

from django.http import HttpResponse
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.shapes import Input, unvalidated_response
from labeling.annotation.leading.agreement import Agreement, measure_agreement
from labeling.oracle.steps import Step

dataset_router = Router(tags=["Reports"])


@dataclass(frozen=True)
class AgreementReport(Agreement):
    model_labelled: bool


class AgreementQuery(Input):
    step: Step = Step.SUPPORT


@dataset_router.get("/agreement", response=AgreementReport)
def get_agreement(request: ApiRequest, query: Query[AgreementQuery]) -> HttpResponse:
    """How well the annotators agree, as `evalapp agreement --json` prints it."""
    figures = measure_agreement(request.dataset, query.step).as_json()
    return unvalidated_response(figures | {"model_labelled": request.dataset.model_labelled})
