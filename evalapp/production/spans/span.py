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


OTHER_KIND = "UNKNOWN"


class Convention(StrEnum):
    """The conventions that are translated. The most specific comes first."""

    BEDROCK = "bedrock"  # its `retrieve_and_generate`, which is retrieval and model in one span
    LANGFUSE = "langfuse"
    OPENLLMETRY = "traceloop"
    GENAI = "genai"


class ChatCall(TypedDict):
    id: str
    name: str
    arguments: str


class ChatItem(TypedDict, total=False):
    """One message to or from a model, in the shape of OpenAI's API."""

    role: str
    content: str
    tool_calls: list[ChatCall]
    tool_call_id: str
    name: str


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
    translated: "Content"  # what the span says in another convention than OpenInference
    # Only a translation or a log has the rest.
    sent: list[ChatItem]
    replies: list[ChatItem]
    prompt: str  # the user's last message to a model, which may hold a template and chunks
    arguments: list[str]  # the texts that a function was given, of which one may be the question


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
    convention: str = ""  # the `Convention` of its translation, if it has one
    translated_kind: str = ""
    is_marked_root: bool = False  # Its parent is not exported.
    is_log: bool = False  # It is a log record that holds messages of its parent.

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
