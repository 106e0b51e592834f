"""Reads a request's body and parameters, with the checks that hold for every route."""

import json
import math
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from evalapp.api.errors import Refusal
from evalapp.files.formats.json_values import SpelledFloat, without_repeats
from evalapp.files.formats.limits import MAX_NESTING
from labeling.errors import InputError, Place, path_to
from labeling.text.storable import Json, require_storable

MAX_VALUES = 2_000_000
_TOO_DEEP = f"is nested more than {MAX_NESTING} deep"


class BodyParser(Parser):
    """Reads JSON as a file import does, whatever the Content-Type. All of it must be storable."""

    def parse_body(self, request: HttpRequest) -> Json:
        try:
            body: Json = json.loads(
                request.body.decode("utf-8-sig"),
                object_pairs_hook=without_repeats,
                parse_float=SpelledFloat,
                # Python writes a failed score as a bare NaN. `_check_values` refuses Infinity.
                parse_constant=lambda word: None if word == "NaN" else SpelledFloat(word),
            )
        except UnicodeDecodeError as error:
            raise _unreadable(f"is not UTF-8 at byte {error.start}") from error
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise _unreadable(f"is not JSON at {place}: {error.msg.removesuffix(' at')}") from error
        except InputError as error:
            raise _unreadable(f"is ambiguous: {error}") from error
        except RecursionError as error:
            raise _unreadable(_TOO_DEEP) from error
        except ValueError as error:
            raise _unreadable("holds a number of thousands of digits") from error
        _check_values(body)
        return body


def _unreadable(why: str) -> Refusal:
    return Refusal(400, "body", f"The body {why}.")


def _check_values(body: object) -> None:
    """Also checks the values that no schema describes, because they are stored as they come."""
    for count, (place, value) in enumerate(_walk(body, ()), 1):
        if count > MAX_VALUES:
            raise Refusal(413, "body", f"A body takes at most {MAX_VALUES:,} keys and values.")
        if len(place) > MAX_NESTING:
            raise _unreadable(_TOO_DEEP)
        if fault := _why_not_storable(value):
            raise Refusal(422, path_to(place) or "body", fault)


def _walk(value: object, place: Place) -> Iterator[tuple[Place, object]]:
    """The value, and every key and value inside it, each with its place in the body."""
    yield place, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*place, key), key
            yield from _walk(item, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, (*place, index))


def _why_not_storable(value: object) -> str | None:
    match value:
        case str():
            try:
                require_storable(value)
            except ValueError as error:
                return str(error)
        case int() if abs(value) >= 2**63:
            return "is too large a number. Send an id as text"
        case float() if not math.isfinite(value):
            return "is not a finite number"
    return None


def known_parameters_only(view: Callable[..., Any]) -> Callable[..., Any]:
    """Ninja ignores unknown parameters, so a misspelt filter would otherwise select everything.

    A route that takes parameters must give their model the name `query`.
    """

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        known = list(type(arguments["query"]).model_fields) if "query" in arguments else []
        for name, values in request.GET.lists():
            if name not in known:
                takes = ", ".join(known) or "none"
                raise InputError(f"There is no such parameter. This route takes: {takes}.").at(name)
            if len(values) > 1:
                raise InputError("Give each parameter once.").at(name)
        return view(request, **arguments)

    return checked
