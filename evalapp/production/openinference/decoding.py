"""Decodes an attribute's value, which may be plain text or JSON in text."""

import json
from typing import Any

REDACTED = "__REDACTED__"  # what an instrumentation writes when it is told to hide a value
MAX_DEPTH = 100


def decode(value: Any, mime_type: Any = None) -> Any:
    """None if it is hidden, cut short or too deep. Text that only looks like JSON stays text."""
    if isinstance(value, str):
        value = None if value == REDACTED else _parse_if_json(value, mime_type)
    return value if _is_shallow(value) else None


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
