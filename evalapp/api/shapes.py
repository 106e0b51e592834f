"""Base classes and field types for the schemas of requests and replies.

The name and the docstring of a schema, and those of a route, are part of the OpenAPI document.
"""

from enum import Enum
from typing import Annotated, TypeVar

from django.http import HttpResponse
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict, WithJsonSchema
from pydantic_core import to_json

from labeling.text.storable import require_storable

Id = Annotated[int, Field(ge=0, lt=2**53)]  # JavaScript cannot hold a larger integer exactly.
# A short text, such as a filter's value, which has to fit in a URL.
Phrase = Annotated[str, Field(max_length=2000), AfterValidator(require_storable)]
Reason = Annotated[str, Field(max_length=10_000)]  # as long as on the pages
_EnumT = TypeVar("_EnumT")
# An enum in a `Body`. If it were strict too, it would refuse the text by which JSON names a value.
Choice = Annotated[_EnumT, Strict(False)]


class Document(BaseModel):
    """A reply. The string under a field describes it in the OpenAPI document."""

    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Input(BaseModel):
    """A body or a query string. A misspelt key is an error, or it would pass for a default."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid", allow_inf_nan=False)


class Body(Input):
    model_config = ConfigDict(strict=True)


class Tokens(Document):
    """Null where the provider did not say."""

    input: int | None
    output: int | None


def inline_enum(choices: type[Enum]) -> WithJsonSchema:
    """Lists an enum's values in place, because several enums are named `State` or `Kind`.

    The OpenAPI document can hold only one schema of each name.
    """
    return WithJsonSchema({"type": "string", "enum": [choice.value for choice in choices]})


def as_json(document: object) -> bytes:
    return to_json(document, inf_nan_mode="null")


def unvalidated_response(document: object) -> HttpResponse:
    """Skips the route's schema, so that a document stays as its command writes it, key for key."""
    return HttpResponse(as_json(document), content_type="application/json")
