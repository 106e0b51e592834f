from dataclasses import dataclass

from django.http import HttpResponse
from ninja import Query, Router

from evalapp.api.access import Call
from evalapp.api.shapes import Input, verbatim
from labeling.annotation.leading.agreement import Agreement, agreement
from labeling.oracle.steps import Step

of_a_dataset = Router(tags=["Reports"])


@dataclass(frozen=True)
class AgreementReport(Agreement):
    model_labelled: bool


class AgreementQuery(Input):
    step: Step = Step.SUPPORT


@of_a_dataset.get("/agreement", response=AgreementReport)
def get_agreement(request: Call, query: Query[AgreementQuery]) -> HttpResponse:
    """How well the annotators agree, as `evalapp agreement --json` prints it."""
    found = agreement(request.dataset, query.step)
    return verbatim(found.as_json() | {"model_labelled": request.dataset.model_labelled})
