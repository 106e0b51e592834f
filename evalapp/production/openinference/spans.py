"""A span, reduced to what a row may need. `WaitingSpan` stores these fields by their names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NotRequired, TypedDict

from labeling.text.messages import Message, Role, as_messages


class Kind(StrEnum):
    """The kinds that decide anything. Any other, such as EMBEDDING, only holds a place."""

    CHAIN = "CHAIN"
    AGENT = "AGENT"
    RETRIEVER = "RETRIEVER"
    RERANKER = "RERANKER"
    LLM = "LLM"
    TOOL = "TOOL"
    GUARDRAIL = "GUARDRAIL"
    EVALUATOR = "EVALUATOR"


class StoredMessage(TypedDict):
    """An earlier turn or a tool call, as the row format has it."""

    role: Role
    text: str
    name: NotRequired[str]
    arguments: NotRequired[str]


def as_stored(messages: Iterable[Message]) -> list[StoredMessage]:
    stored = []
    for message in messages:
        fields = StoredMessage(role=message.role, text=message.text)
        if message.role == "tool":
            fields["name"], fields["arguments"] = message.name, message.arguments
        stored.append(fields)
    return stored


class Content(TypedDict, total=False):
    """All of a span that its application wrote, and so all that has to be masked."""

    name: str
    input: str  # the question, the query, or a tool's arguments
    output: str
    messages: list[StoredMessage]  # the conversation, without the question
    chunks: list[str]
    candidates: list[str]  # the chunks that a reranker was given
    rag_version: str
    session: str  # a digest of `session.id`, since that may name a person
    tags: dict[str, str]


@dataclass(eq=False, slots=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str  # empty for a root
    start: int  # in nanoseconds since 1970
    end: int
    failed: bool = False
    has_remote_parent: bool = False  # in a caller that may send its spans elsewhere
    kind: str = ""  # empty if it is no OpenInference span
    content: Content = field(default_factory=Content)
    lacks_chunks: bool = False  # a document has no text, or the SDK dropped attributes
    is_withheld: bool = False  # its content could not be masked

    @property
    def input(self) -> str:
        return self.content.get("input", "")

    @property
    def output(self) -> str:
        return self.content.get("output", "")

    @property
    def messages(self) -> list[Message]:
        return as_messages(self.content.get("messages", []))

    @property
    def chunks(self) -> list[str]:
        return self.content.get("chunks", [])

    @property
    def retrieves(self) -> bool:
        return self.kind in (Kind.RETRIEVER, Kind.RERANKER)


def by_trace(spans: Iterable[Span]) -> list[list[Span]]:
    """The oldest trace comes first, so that a turn finds the earlier ones of its session."""
    traces = defaultdict(list)
    for span in spans:
        traces[span.trace_id].append(span)
    return sorted(traces.values(), key=lambda trace: min(span.start for span in trace))
