"""Reads the columns that list a row's tool calls, or the calls that were expected of it.

DeepEval saves a call as `{"name": …, "inputParameters": {…}, "output": …}` and Ragas as
`{"name": …, "args": {…}}`. OpenAI has `{"function": {"name": …, "arguments": "{…}"}}`.
"""

from collections.abc import Collection
from typing import Any

from evalapp.chat.calls import read_call
from evalapp.files.columns.layout import Layout
from evalapp.files.columns.names import EXPECTED_CALLS, MADE_CALLS, plain_name
from evalapp.files.formats.entries import Warn, is_blank
from labeling.text.storable import Json


def take_tool_columns(row: Json, others: Json, layout: Layout, warn: Warn) -> None:
    """Moves such columns from `others` into the row. One that lists no calls stays in `others`."""
    # The row format has the name `expected_tools` too, so that column was read as a field.
    if "expected_tools" in row:
        others[layout.fields["expected_tools"][0]] = row.pop("expected_tools")
    columns = layout.tool_columns
    expected = _take_first(EXPECTED_CALLS, columns, others, warn)
    if expected is not None:
        row["expected_tools"] = [_without_result(call) for call in expected]
    made = _take_first(MADE_CALLS, columns, others, warn)
    messages = row.get("unscored_context") or []
    # A list of messages may have given the same calls already.
    if made and isinstance(messages, list) and not _ends_with_a_call(messages):
        row["unscored_context"] = [*messages, *({"role": "tool", **call} for call in made)]


def _take_first(
    names: Collection[str], columns: list[str], others: Json, warn: Warn
) -> list[Json] | None:
    taken = None
    for column in columns:
        if plain_name(column) not in names or column not in others:
            continue
        value = others[column]
        calls = _calls_in(value)
        if calls is not None and taken is None:
            taken = calls
            del others[column]
        elif calls is None and is_blank(value):
            del others[column]
        elif calls is None and isinstance(value, str) and not value.isdecimal():
            warn(f'`{column}` was read as a tag. Tool calls are a list, such as ["search"]')
    return taken


def _calls_in(value: Any) -> list[Json] | None:
    if not isinstance(value, list):
        return None
    calls = [call for call in map(_as_call, value) if call]
    return calls if len(calls) == len(value) else None


def _as_call(item: Any) -> Json | None:
    """The call with the keys of the row format. A tool's name alone is a call too."""
    fields: Any = {"name": item} if isinstance(item, str) else item
    if not isinstance(fields, dict):
        return None
    call = read_call(fields)
    if not call.name.strip():
        return None
    given = {"name": call.name, "arguments": call.arguments, "text": call.result}
    return {key: value for key, value in given.items() if value is not None}


def _without_result(call: Json) -> Json:
    return {key: value for key, value in call.items() if key != "text"}


def _ends_with_a_call(messages: list[Any]) -> bool:
    return bool(messages) and isinstance(messages[-1], dict) and messages[-1].get("role") == "tool"
