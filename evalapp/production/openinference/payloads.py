"""Finds the question in `input.value` and the answer in `output.value`, which are often JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalapp.chat.transcript import last_answer, read_messages, split_at_question
from labeling.text.messages import Message

# Keys are tried in this order. The sure ones count even beside a list of messages.
_SURE_QUESTION_KEYS = ("question", "user_input", "user_query", "user_msg")
_QUESTION_KEYS = (
    *_SURE_QUESTION_KEYS,
    "query", "query_str", "input", "message", "str_or_query_bundle", "prompt", "text", "args",
)  # fmt: skip
_SURE_ANSWER_KEYS = ("answer", "final_answer", "generation")
_ANSWER_KEYS = (
    *_SURE_ANSWER_KEYS,
    "answers", "response", "result", "output", "output_text", "replies", "reply", "choices",
    "message", "completion", "content", "text",
)  # fmt: skip
# An object that the instrumentation could only print, as Haystack's does with a reply.
_PRINTED = re.compile(r"[A-Z]\w+\(\w+=.*\)|<[\w.<> ]+ at 0x[0-9a-f]+>", re.DOTALL)
_HISTORY_KEYS = ("chat_history", "history")
# Nothing under these keys is the question or the answer, whatever it is called.
_SKIPPED_KEYS = {
    "context", "contexts", "documents", "docs", "sources", "source_documents", "source_nodes",
    "nodes", "passages", "chunks", "meta", "metadata", "config", "filters", *_HISTORY_KEYS,
}  # fmt: skip
_LEVELS_SEARCHED = 4


def question_in(payload: Any) -> tuple[str, list[Message]]:
    """The question, and the turns that came before it."""
    parts = list(_dicts_within(payload))
    chat = _find_chat(payload, parts)
    named = _text_at_top(payload, _SURE_QUESTION_KEYS)
    last_asked, other_messages = split_at_question(chat)
    if last_asked and named in ("", last_asked):
        return last_asked, other_messages
    question = named or _find_text(payload, _QUESTION_KEYS) or _only_text(payload)
    histories = (read_messages(part.get(key)) for part in parts for key in _HISTORY_KEYS)
    return question, next(filter(None, histories), chat)


def answer_in(payload: Any) -> str:
    if named := _text_at_top(payload, _SURE_ANSWER_KEYS):
        return named
    chat = _find_chat(payload, list(_dicts_within(payload)))
    return last_answer(chat) if chat else _find_text(payload, _ANSWER_KEYS)


def _text_at_top(payload: Any, keys: Sequence[str]) -> str:
    values = map(payload.get, keys) if isinstance(payload, dict) else ()
    return next((_if_prose(value) for value in values if isinstance(value, str) and value), "")


def _find_chat(payload: Any, parts: Sequence[dict[str, Any]]) -> list[Message]:
    """The payload may be a list of messages or a single message, or hold a list in `messages`."""
    candidates = (payload, [payload], *(part.get("messages") for part in parts))
    return next(filter(None, map(read_messages, candidates)), [])


def _find_text(payload: Any, keys: Sequence[str]) -> str:
    """Follows the first of the keys that the payload has, until it reaches a text or a chat."""
    if isinstance(payload, str):
        return _if_prose(payload)
    if chat := read_messages(payload) or read_messages([payload]):
        return split_at_question(chat)[0] if keys is _QUESTION_KEYS else last_answer(chat)
    if isinstance(payload, list):
        return _find_text(payload[0], keys) if payload else ""
    parts = list(_dicts_within(payload))
    for key in keys:
        for part in parts:
            if part.get(key):
                return _find_text(part[key], keys)
    return ""


def _only_text(payload: Any) -> str:
    """A chain with a single variable may call it anything."""
    values = list(payload.values()) if isinstance(payload, dict) else []
    return _if_prose(values[0]) if len(values) == 1 and isinstance(values[0], str) else ""


def _if_prose(text: str) -> str:
    return text if text.strip() and not _PRINTED.fullmatch(text) else ""


def _dicts_within(payload: Any) -> Iterator[dict[str, Any]]:
    """The payload and the dicts in it, outermost first. A pipeline has one for each component."""
    level = [payload]
    for _ in range(_LEVELS_SEARCHED):
        parts = [item for item in level if isinstance(item, dict)]
        yield from parts
        level = [part[key] for part in parts for key in part if key not in _SKIPPED_KEYS]
