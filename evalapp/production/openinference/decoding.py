"""An attribute's value, which may be text or JSON in text."""

import json
from typing import Any

REDACTED = "__REDACTED__"  # what an instrumentation writes when it is told to hide a value
MAX_DEPTH = 100


def decoded(value: Any, mime_type: Any = None) -> Any:
    """None if it is hidden, cut short or too deep. Text that only looks like JSON stays text."""
    if isinstance(value, str):
        value = None if value == REDACTED else _parsed(value, mime_type)
    return value if _is_shallow(value) else None


def _parsed(text: str, mime_type: Any) -> Any:
    is_json, opens = mime_type == "application/json", text.lstrip().startswith(("{", "["))
    if not (is_json or (opens and not mime_type)):
        return text
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None if is_json and opens else text
    return found if isinstance(found, dict | list | str) else text


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        if not (nested := [one for one in level if isinstance(one, dict | list)]):
            return True
        level = [
            one for part in nested for one in (part.values() if isinstance(part, dict) else part)
        ]
    return False
