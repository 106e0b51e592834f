"""The earlier turns and tool calls of a row, and the sources that its claims can rest on."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

MAX_MESSAGES = 200  # in one row
Role = Literal["user", "assistant", "tool"]
_STRING_OR_MASKED_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?P<masked>-?\[[A-Z]\w*_[a-z]+\])')


class Message(NamedTuple):
    """What the user or the assistant said, or a call of a tool together with its result."""

    role: Role
    text: str = ""  # For a tool, this is its result.
    name: str = ""
    arguments: str = ""  # as the application wrote them, which is usually a JSON object

    @property
    def named_arguments(self) -> dict[str, Any]:
        return named_arguments(self.arguments)

    @property
    def call(self) -> str:
        """Such as `get_plan(project="p-17")`. It is empty if the tool has no name."""
        return printed_call(self.name, self.arguments) if self.name else ""

    def as_json(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if value}


class ToolCall(NamedTuple):
    name: str
    arguments: dict[str, Any] | None  # None if an expected call does not say which it expects
    result: str = ""

    @property
    def printed(self) -> str:
        """Such as `get_plan(project="p-17")`, or `get_plan(…)` if no arguments are given."""
        return printed_call(
            self.name, "…" if self.arguments is None else json.dumps(self.arguments)
        )


class Source(NamedTuple):
    """A text that a claim can rest on: a retrieved chunk, or a tool's result."""

    text: str  # The offsets of evidence count in this text.
    name: str  # "1" for the first chunk, and "tool" for a tool's result
    call: str = ""  # the call that gave a tool's result
    is_tool: bool = False

    @property
    def title(self) -> str:
        """What to call it in a sentence."""
        if not self.is_tool:
            return f"chunk {self.name}"
        return f"the result of {self.call.partition('(')[0] or 'a tool'}"

    @property
    def with_call(self) -> str:
        """All that a person sees of it, as one text. A result such as "11" needs its call."""
        return f"{self.call} returned:\n{self.text}" if self.call else self.text


def as_messages(stored: Iterable[Mapping[str, Any]]) -> list[Message]:
    return [Message(**message) for message in stored]


def split_off_calls(messages: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """The earlier turns, and the tool calls after the last of them, which led to the answer."""
    end = len(messages)
    while end and messages[end - 1].role == "tool":
        end -= 1
    return list(messages[:end]), list(messages[end:])


def sources_of(chunks: Sequence[str], messages: Iterable[Message]) -> list[Source]:
    """The chunks and then the tools' results. Stored evidence counts on this order."""
    sources = [Source(chunk, str(number)) for number, chunk in enumerate(chunks, 1)]
    for message in messages:
        if is_source(message, chunks):
            sources.append(Source(message.text, "tool", message.call, is_tool=True))
    return sources


def is_source(message: Message, chunks: Sequence[str]) -> bool:
    """Whether it is a tool's result, and more than the chunks that a search tool handed on."""
    if message.role != "tool" or not message.text.strip():
        return False
    rest = message.text
    for chunk in sorted(filter(None, chunks), key=len, reverse=True):
        rest = rest.replace(chunk, "")
    return rest == message.text or any(map(str.isalnum, rest))


def named_arguments(arguments: str) -> dict[str, Any]:
    """Arguments that are no JSON object come under the name `input`."""
    if not arguments.strip():
        return {}
    parsed = _json_object(arguments)
    return {"input": arguments} if parsed is None else parsed


def printed_call(name: str, arguments: str) -> str:
    if (parsed := _json_object(arguments)) is not None:
        pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in parsed.items())
        # JSON can spell half a surrogate pair, which no page or request could hold.
        arguments = ", ".join(pairs).encode(errors="replace").decode()
    return f"{name}({arguments})"


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(_with_masked_numbers_quoted(text))
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _with_masked_numbers_quoted(text: str) -> str:
    """Masking makes `{"phone": [PHONE_kqzvtmbd]}` of a number, and that is not JSON any more."""
    return _STRING_OR_MASKED_NUMBER.sub(
        lambda found: json.dumps(found[0]) if found["masked"] else found[0], text
    )
