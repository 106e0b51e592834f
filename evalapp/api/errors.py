"""Answers every error with the same JSON, whether a route, django-ninja or Django raised it."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from evalapp.api.shapes import Document
from labeling.accounts.tokens import TokenExpired
from labeling.errors import InputError, fault_message, path_to
from labeling.text.storable import make_storable

ModelT = TypeVar("ModelT", bound=Model)
View = Callable[[HttpRequest], HttpResponse]

MAX_FAULTS = 20
MAX_MEGABYTES = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) >> 20
_MAX_CHARACTERS = 2000  # Messages and field names are cut, because they may quote the request.
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_MESSAGE_BY_STATUS = {
    400: "The request cannot be read, or its host is not one of EVALAPP_HOSTS.",
    404: "There is no such route. /api/v1/docs lists them, and none ends in a slash.",
    405: "This route takes other methods, which the Allow header lists.",
    500: "The server failed. Its log says why.",
}

log = logging.getLogger(__name__)


class Fault(Document):
    field: str | None
    """A parameter, a header, `body`, or a path into it such as `rows[2].question`.
    Null where no one field is at fault."""
    message: str


class Errors(Document):
    errors: list[Fault]


class Refusal(Exception):
    """An error with a status of its own. An `InputError` is always answered with 422."""

    def __init__(
        self, status: int, field: str | None, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.field = field
        self.headers = headers


def not_found(field: str) -> Refusal:
    """The words are the same whether the object does not exist or belongs to someone else."""
    return Refusal(404, field, f"There is no such {field.removesuffix('_id')} for this token.")


def get_or_404(queryset: QuerySet[ModelT], field: str, pk: int) -> ModelT:
    """`field` is the parameter that gave `pk`, and the 404 names it."""
    instance = queryset.filter(pk=pk).first()
    if instance is None:
        raise not_found(field)
    return instance


def handle_errors(api: NinjaAPI) -> None:
    error_types = (
        Refusal,
        InputError,
        ValidationError,
        HttpError,
        RequestDataTooBig,
        OperationalError,
        TokenExpired,
    )
    for error_type in error_types:
        api.add_exception_handler(error_type, lambda _, error: _response_to(error))


def json_errors(get_response: View) -> View:
    """Listed in `settings.MIDDLEWARE`. It replaces Django's HTML error pages under /api/."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        status = response.status_code
        is_page = "html" in response.get("Content-Type", "")
        if not (status >= 400 and is_page and request.path.startswith("/api/")):
            return response
        message = _MESSAGE_BY_STATUS.get(status, response.reason_phrase)
        headers = {"Allow": response["Allow"]} if "Allow" in response else None
        return _error_response(status, (None, message), headers=headers)

    return middleware


def _response_to(error: object) -> HttpResponse:
    match error:
        case HttpError(__cause__=Refusal() as cause):  # Ninja wraps what the parser raises.
            return _response_to(cause)
        case Refusal():
            return _error_response(error.status, (error.field, str(error)), headers=error.headers)
        case InputError():
            return _error_response(422, (path_to(error.where) or None, str(error)))
        case ValidationError():
            faults = [
                (_field_at_fault(fault), fault_message(fault))
                for fault in error.errors[:MAX_FAULTS]
            ]
            return _error_response(422, *faults)
        case RequestDataTooBig():
            return _error_response(413, ("body", f"A body takes at most {MAX_MEGABYTES} MB."))
        case AuthenticationError():
            message = "Send a token that has not been revoked, as `Authorization: Bearer TOKEN`."
            return _error_response(401, ("Authorization", message), headers=_CHALLENGE)
        case TokenExpired():
            return _error_response(401, ("Authorization", str(error)), headers=_CHALLENGE)
        case OperationalError():
            log.warning("The database failed: %s", error)
            message = "The database is busy, or cannot be reached. Try again."
            return _error_response(503, (None, message), headers={"Retry-After": "5"})
    return _error_response(400, (None, str(error)))


def _field_at_fault(fault: Mapping[str, Any]) -> str:
    source, *place = fault["loc"]
    # The place of a fault in the body begins with the name of the route's argument.
    return path_to(place[1:] if source == "body" else place) or source


def _error_response(
    status: int, *faults: tuple[str | None, str], headers: dict[str, str] | None = None
) -> HttpResponse:
    """Each fault is a field, or None, and a message."""
    errors = [
        {"field": field and field[:_MAX_CHARACTERS], "message": message[:_MAX_CHARACTERS]}
        for field, message in faults
    ]
    return JsonResponse({"errors": make_storable(errors)}, status=status, headers=headers)
