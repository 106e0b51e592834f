"""Reads what a traced function was given and what it returned, as decorators record them."""

import re
from collections.abc import Sequence
from typing import Any

from evalapp.chat.transcript import read_messages
from evalapp.production.conventions.values import payloads
from evalapp.production.conventions.values.decoding import printed_dict
from evalapp.production.conventions.values.messages import tool_result
from evalapp.production.spans.span import Content, as_stored
from labeling.text.storable import text_or_json

# An argument called `prompt` or `text` is not among these, since it may hold a template.
_LIKELY_QUESTION_KEYS = ("query", "query_str", "input", "message")
# A decorator writes only the class's name for an object that it cannot print.
_CLASS_NAME = re.compile(r"<[\w.]+>|[A-Za-z_]\w*", re.ASCII)


def read_step(given: Any, returned: Any) -> Content:
    content = read_question(given)
    content["output"] = _answer_in(returned)
    return content


def read_question(given: Any) -> Content:
    """If no name marks the question, the texts go into `arguments`, and the whole trace decides."""
    if isinstance(given, str):
        return Content(input=payloads.question_in(given)[0])
    positional, named = _split_call(given) if isinstance(given, dict) else ([given], {})
    objects = [part for value in (named, *positional) for part in payloads.dicts_within(value)]
    values = [*positional, *(value for fields in objects for value in fields.values())]
    chat = next(filter(_ends_with_a_question, values), None)
    question = (
        _text_named(objects, payloads.SURE_QUESTION_KEYS)
        or payloads.question_in(chat)[0]
        or _text_named(objects, _LIKELY_QUESTION_KEYS)
    )
    if not question:
        texts = (value.strip() for value in values if isinstance(value, str))
        return Content(arguments=list(filter(None, texts)))
    _, earlier = payloads.question_in(named | {"question": question, "messages": chat})
    return Content(input=question, messages=as_stored(earlier))


def read_tool(name: Any, given: Any, returned: Any) -> Content:
    given = printed_dict(given) or given
    if isinstance(given, dict):
        positional, named = _split_call(given)
        given = {"args": positional} | named if positional else named
    return Content(name=text_or_json(name), input=text_or_json(given), output=tool_result(returned))


def _ends_with_a_question(value: Any) -> bool:
    """A chat that ends with an answer is the history, and the question is elsewhere."""
    chat = read_messages(value)
    return bool(chat) and chat[-1].role == "user"


def _text_named(objects: Sequence[dict[str, Any]], names: Sequence[str]) -> str:
    values = (fields.get(name) for fields in objects for name in names)
    return next((value for value in values if isinstance(value, str) and value.strip()), "")


def _split_call(given: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the named arguments."""
    positional, named = given.get("args"), given.get("kwargs")
    if len(given) == 2 and isinstance(positional, list) and isinstance(named, dict):
        return positional, named
    return [], given


def _answer_in(returned: Any) -> str:
    # The first item of a list may be a chunk. The model's reply then serves as the answer.
    if isinstance(returned, list) and not read_messages(returned):
        return ""
    answer = payloads.answer_in(returned)
    return "" if _CLASS_NAME.fullmatch(answer) else answer
