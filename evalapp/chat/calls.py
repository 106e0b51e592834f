"""Reads one call of a tool, or one result, in the shapes that libraries and providers give it."""

from typing import Any, NamedTuple

from labeling.text.storable import Json, text_or_json

_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "id")
_ARGUMENT_KEYS = (
    "arguments", "args", "input_parameters", "inputParameters", "parameters", "input", "queries",
    "action",
)  # fmt: skip
_RESULT_KEYS = ("output", "result", "results", "response", "content")
_WRAPPERS = (
    "tool_call", "function", "custom", "functionCall", "function_call", "functionResponse",
    "function_response",
)  # fmt: skip
_TEXT_PARTS = ("text", "input_text", "output_text")


class Call(NamedTuple):
    name: str
    arguments: str | None  # None if they are not given
    result: str | None  # None unless it is given with the call
    id: str  # by which a result refers to its call; often empty


def read_call(fields: Json) -> Call:
    for wrapper in _WRAPPERS:
        if isinstance(fields.get(wrapper), dict):
            fields = fields | fields[wrapper]
    arguments, result = first_given(fields, _ARGUMENT_KEYS), first_given(fields, _RESULT_KEYS)
    return Call(
        name=text_or_json(fields.get("name")),
        arguments=None if arguments is None else text_or_json(arguments),
        result=None if result is None else result_as_text(result),
        id=text_or_json(first_given(fields, _ID_KEYS)),
    )


def result_as_text(result: Any) -> str:
    """A result that is only parts of text gives those. Anything else is data, and stays whole."""
    if isinstance(result, list) and result and all(map(_is_text_part, result)):
        return "\n".join(part["text"] for part in result)
    return text_or_json(result)


def first_given(fields: Json, keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _is_text_part(part: Any) -> bool:
    if not (isinstance(part, dict) and isinstance(part.get("text"), str)):
        return False
    return part.get("type") in _TEXT_PARTS or part.keys() == {"text"}
