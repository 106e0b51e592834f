"""Answers the labelling page when it asks where an edited claim may have its evidence."""

from django.http import JsonResponse
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from labeling.accounts.access import SignedInRequest
from labeling.annotation.labelling import queue
from labeling.annotation.labelling.suggesting import EditedClaims, suggest_for_edited
from labeling.annotation.labels.ledger import load_one
from labeling.datasets.access import as_member
from labeling.errors import InputError, explain


@require_POST
def suggest(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    turn = queue.turn_on(dataset, request.user, row_id)
    try:
        edited = EditedClaims.model_validate_json(request.body)
    except ValidationError as error:
        raise InputError(explain(error)) from error
    return JsonResponse({"suggestions": suggest_for_edited(load_one(dataset, turn.row_id), edited)})
