"""Decodes an attribute's value, which may be plain text or JSON in text."""

import ast
import json
from typing import Any

REDACTED = "__REDACTED__"  # what an instrumentation writes when it is told to hide a value
MAX_DEPTH = 100
_MAX_PRINTED = 200_000  # characters. Python's parser needs much memory for each.


def decode(value: Any, mime_type: Any = None) -> Any:
    """None if it is hidden, cut short or too deep. Text that only looks like JSON stays text."""
    if isinstance(value, str):
        value = None if value == REDACTED else _parse_if_json(value, mime_type)
    return value if _is_shallow(value) else None


def printed_dict(value: Any) -> dict[str, Any] | None:
    """The dict in a value that is one, or is its JSON, or is what Python prints for it."""
    value = decode(value)
    if isinstance(value, str) and value.startswith("{'") and len(value) <= _MAX_PRINTED:
        try:
            # Going through JSON refuses what only Python can write, such as bytes or a set.
            value = decode(json.dumps(ast.literal_eval(value)))
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def _parse_if_json(text: str, mime_type: Any) -> Any:
    is_declared_json = mime_type == "application/json"
    looks_like_json = text.lstrip().startswith(("{", "["))
    if not (is_declared_json or (looks_like_json and not mime_type)):
        return text
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None if is_declared_json and looks_like_json else text
    return parsed if isinstance(parsed, dict | list | str) else text


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return True
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
    return False
