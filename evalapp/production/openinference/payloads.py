"""The question or the answer inside `input.value` or `output.value`, which is often JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalapp.production.limits import MAX_NESTING
from evalapp.production.openinference.chat import conversation, last_answer, split_at_question
from evalapp.production.openinference.spans import Message

REDACTED = "__REDACTED__"  # what an instrumentation writes when it is told to hide a value
# The surest first.
_QUESTION = (
    *("question", "query", "query_str", "user_input", "user_query", "user_msg", "input"),
    *("message", "str_or_query_bundle", "prompt", "text", "q", "args"),
)
_ANSWER = (
    *("answer", "answers", "final_answer", "response", "result", "output", "output_text"),
    *("generation", "replies", "reply", "choices", "message", "completion", "content", "text"),
)
# An object that the instrumentation could only print, as Haystack's does with a reply.
_PRINTED = re.compile(r"[A-Z]\w+\(\w+=.*\)|<[\w.<> ]+ at 0x[0-9a-f]+>", re.DOTALL)
_HISTORY = ("chat_history", "history")
# What lies under these is neither, whatever its keys are called.
_ASIDE = {
    *("context", "contexts", "documents", "docs", "sources", "source_documents", "source_nodes"),
    *("nodes", "passages", "chunks", "meta", "metadata", "config", "filters", *_HISTORY),
}


def decoded(value: Any, mime_type: Any = None) -> Any:
    """JSON that is cut short gives None. Text that only looks like JSON stays text."""
    if not isinstance(value, str):
        return value
    is_json = mime_type == "application/json"
    if is_json or (not mime_type and value.lstrip().startswith(("{", "["))):
        try:
            found = json.loads(value)
        except (ValueError, RecursionError):
            return None if is_json and value.startswith(("{", "[")) else value
        return found if isinstance(found, dict | list | str) else value
    return None if value == REDACTED else value


def question_in(payload: Any) -> tuple[str, list[Message]]:
    """And the turns that came before it."""
    parts = list(_parts(payload))
    if chat := _chat(payload, parts):
        return split_at_question(chat)
    earlier = (conversation(part.get(key)) for part in parts for key in _HISTORY)
    return _text(payload, _QUESTION) or _only_text(payload), next(filter(None, earlier), [])


def answer_in(payload: Any) -> str:
    if isinstance(payload, dict) and isinstance(answer := payload.get("answer"), str):
        return answer
    if chat := _chat(payload, list(_parts(payload))):
        return last_answer(chat)
    return _text(payload, _ANSWER)


def _chat(payload: Any, parts: Sequence[dict[str, Any]]) -> list[Message]:
    candidates = (payload, [payload], *(part.get("messages") for part in parts))
    return next(filter(None, map(conversation, candidates)), [])


def _text(payload: Any, keys: Sequence[str], depth: int = 0) -> str:
    if isinstance(payload, str):
        return payload if payload.strip() and not _PRINTED.fullmatch(payload) else ""
    if depth > MAX_NESTING:
        return ""
    if chat := conversation(payload) or conversation([payload]):
        return split_at_question(chat)[0] if keys is _QUESTION else last_answer(chat)
    if isinstance(payload, list):
        return _text(payload[0], keys, depth + 1) if payload else ""
    parts = list(_parts(payload))
    surest = next((part[key] for key in keys for part in parts if part.get(key)), "")
    return _text(surest, keys, depth + 1)


def _only_text(payload: Any) -> str:
    """A chain with a single variable may call it anything."""
    values = list(payload.values()) if isinstance(payload, dict) else []
    return _text(values[0], ()) if len(values) == 1 and isinstance(values[0], str) else ""


def _parts(payload: Any) -> Iterator[dict[str, Any]]:
    """The object and those inside it, outermost first: a pipeline has one for each component."""
    level = [payload]
    for _ in range(4):
        objects = [one for one in level if isinstance(one, dict)]
        yield from objects
        level = [value for one in objects for key, value in one.items() if key not in _ASIDE]
