"""Where evalapp departs from django-ninja's defaults: names, validation errors and rendering."""

from typing import Any

from django.http import HttpRequest
from ninja import NinjaAPI
from ninja.errors import ValidationError, ValidationErrorContext
from ninja.operation import Operation
from ninja.renderers import JSONRenderer

from evalapp.api.openapi import ApiSchema
from evalapp.api.shapes import as_json

_TOO_MANY_TO_LIST = 100_000


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods after this id, so it leaves out the module."""
        return operation.view_func.__name__

    def validation_error_from_error_contexts(
        self, error_contexts: list[ValidationErrorContext[Any]]
    ) -> ValidationError:
        faults = sum(context.pydantic_validation_error.error_count() for context in error_contexts)
        # Pydantic can only list all faults or none, and each takes a kilobyte of memory.
        if faults > _TOO_MANY_TO_LIST:
            message = f"has {faults:,} faults. Send a part of it to have them named"
            return ValidationError([{"loc": ("body",), "msg": message, "type": "value_error"}])
        return super().validation_error_from_error_contexts(error_contexts)

    def get_openapi_schema(self, **_: Any) -> ApiSchema:
        return ApiSchema(self, self.get_root_path({}))


class Renderer(JSONRenderer):
    """Writes JSON with pydantic, because Django's encoder would cut times to the millisecond."""

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return as_json(data)
