"""One shape for every error, whichever layer it comes from."""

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
from labeling.errors import InputError, path_to, why
from labeling.text.storable import make_storable

M = TypeVar("M", bound=Model)
View = Callable[[HttpRequest], HttpResponse]

MAX_FAULTS = 20
MAX_MEGABYTES = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) >> 20
_LONGEST = 2000  # a message may quote what was sent
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_FROM_DJANGO = {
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
    def __init__(self, status: int, field: str | None, message: str) -> None:
        super().__init__(message)
        self.status, self.field = status, field


class TooManyRequests(Exception):
    def __init__(self, wait: int) -> None:
        super().__init__(
            f"A token may send {settings.API_RATE:,} requests a minute. Try again in {wait} s."
        )
        self.wait = wait


def missing(field: str) -> Refusal:
    """The same words whether it does not exist or is someone else's."""
    return Refusal(404, field, f"There is no such {field.removesuffix('_id')} for this token.")


def one_of(among: QuerySet[M], field: str, pk: int) -> M:
    if found := among.filter(pk=pk).first():
        return found
    raise missing(field)


def handle_errors(api: NinjaAPI) -> None:
    known = (
        Refusal,
        InputError,
        ValidationError,
        HttpError,
        RequestDataTooBig,
        OperationalError,
        TokenExpired,
        TooManyRequests,
    )
    for kind in known:
        api.add_exception_handler(kind, lambda _, error: _answer(error))


def json_errors(get_response: View) -> View:
    """Middleware, for the errors that Django answers with a page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        status, is_page = response.status_code, "html" in response.get("Content-Type", "")
        if not (status >= 400 and is_page and request.path.startswith("/api/")):
            return response
        message = _FROM_DJANGO.get(status, response.reason_phrase)
        kept = {"Allow": response["Allow"]} if "Allow" in response else None
        return _response(status, (None, message), headers=kept)

    return middleware


def _answer(error: object) -> HttpResponse:
    match error:
        case HttpError(__cause__=Refusal() as cause):  # ninja wraps what the parser raises
            return _answer(cause)
        case Refusal():
            return _response(error.status, (error.field, str(error)))
        case InputError():
            return _response(422, (path_to(error.where) or None, str(error)))
        case ValidationError():
            return _response(422, *((_field(one), why(one)) for one in error.errors[:MAX_FAULTS]))
        case RequestDataTooBig():
            return _response(413, ("body", f"A body takes at most {MAX_MEGABYTES} MB."))
        case AuthenticationError():
            need = "Send a token that has not been revoked, as `Authorization: Bearer TOKEN`."
            return _response(401, ("Authorization", need), headers=_CHALLENGE)
        case TokenExpired():
            return _response(401, ("Authorization", str(error)), headers=_CHALLENGE)
        case TooManyRequests():
            return _response(429, (None, str(error)), headers={"Retry-After": str(error.wait)})
        case OperationalError():
            log.warning("The database failed: %s", error)
            busy = "The database is busy, or cannot be reached. Try again."
            return _response(503, (None, busy), headers={"Retry-After": "5"})
    return _response(400, (None, str(error)))


def _field(fault: Mapping[str, Any]) -> str:
    source, *place = fault["loc"]
    # In a body, ninja first names the view's own argument.
    return path_to(place[1:] if source == "body" else place) or source


def _response(
    status: int, *faults: tuple[str | None, str], headers: dict[str, str] | None = None
) -> HttpResponse:
    listed = [
        {"field": field and field[:_LONGEST], "message": message[:_LONGEST]}
        for field, message in faults
    ]
    return JsonResponse({"errors": make_storable(listed)}, status=status, headers=headers)
