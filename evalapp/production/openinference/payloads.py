"""The question or the answer inside `input.value` or `output.value`, which is often JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalapp.production.openinference.chat import conversation, last_answer, split_at_question
from evalapp.production.openinference.spans import Message

# Keys, the surest first. The sure ones count even beside a list of messages.
_SURE_QUESTION = ("question", "user_input", "user_query", "user_msg")
_QUESTION = (
    *_SURE_QUESTION,
    *("query", "query_str", "input", "message", "str_or_query_bundle", "prompt", "text", "args"),
)
_SURE_ANSWER = ("answer", "final_answer", "generation")
_ANSWER = (
    *_SURE_ANSWER,
    *("answers", "response", "result", "output", "output_text", "replies", "reply", "choices"),
    *("message", "completion", "content", "text"),
)
# An object that the instrumentation could only print, as Haystack's does with a reply.
_PRINTED = re.compile(r"[A-Z]\w+\(\w+=.*\)|<[\w.<> ]+ at 0x[0-9a-f]+>", re.DOTALL)
_HISTORY = ("chat_history", "history")
# What lies under these is neither, whatever its keys are called.
_ASIDE = {
    *("context", "contexts", "documents", "docs", "sources", "source_documents", "source_nodes"),
    *("nodes", "passages", "chunks", "meta", "metadata", "config", "filters", *_HISTORY),
}


def question_in(payload: Any) -> tuple[str, list[Message]]:
    """And the turns that came before it."""
    parts = list(_parts(payload))
    chat, named = _chat(payload, parts), _at_top(payload, _SURE_QUESTION)
    asked, beside = split_at_question(chat)
    if asked and named in ("", asked):
        return asked, beside
    earlier = (conversation(part.get(key)) for part in parts for key in _HISTORY)
    question = named or _text(payload, _QUESTION) or _only_text(payload)
    return question, next(filter(None, earlier), chat)


def answer_in(payload: Any) -> str:
    if named := _at_top(payload, _SURE_ANSWER):
        return named
    chat = _chat(payload, list(_parts(payload)))
    return last_answer(chat) if chat else _text(payload, _ANSWER)


def _at_top(payload: Any, keys: Sequence[str]) -> str:
    values = map(payload.get, keys) if isinstance(payload, dict) else ()
    return next((_text(one, ()) for one in values if isinstance(one, str) and one), "")


def _chat(payload: Any, parts: Sequence[dict[str, Any]]) -> list[Message]:
    candidates = (payload, [payload], *(part.get("messages") for part in parts))
    return next(filter(None, map(conversation, candidates)), [])


def _text(payload: Any, keys: Sequence[str]) -> str:
    if isinstance(payload, str):
        return payload if payload.strip() and not _PRINTED.fullmatch(payload) else ""
    if chat := conversation(payload) or conversation([payload]):
        return split_at_question(chat)[0] if keys is _QUESTION else last_answer(chat)
    if isinstance(payload, list):
        return _text(payload[0], keys) if payload else ""
    parts = list(_parts(payload))
    surest = next((part[key] for key in keys for part in parts if part.get(key)), "")
    return _text(surest, keys)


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
