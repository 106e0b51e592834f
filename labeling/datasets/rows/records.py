"""Checks what a file says about a row's question, answer, chunks and messages."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from labeling.datasets.conversations import name_by_questions
from labeling.text.messages import (
    MAX_MESSAGES,
    Message,
    Role,
    Source,
    is_source,
    named_arguments,
    sources_of,
    split_off_calls,
)
from labeling.text.storable import (
    FileRecord,
    FilledName,
    Json,
    Name,
    Text,
    make_storable,
    text_or_json,
)

MAX_CHUNKS = 1000


class MessageRecord(FileRecord):
    """An earlier turn, or a tool call with its result."""

    role: Role
    name: Name = ""
    arguments: Text = ""
    text: Text = ""

    @field_validator("arguments", "text", mode="before")
    @classmethod
    def _printed(cls, value: Any) -> Any:
        return text_or_json(value) if isinstance(value, dict | list) else value

    @classmethod
    def of(cls, message: Message) -> "MessageRecord":
        return cls.model_validate(message.as_json())

    def as_message(self) -> Message:
        return Message(self.role, self.text, self.name, self.arguments)

    def as_json(self) -> dict[str, str]:
        return self.as_message().as_json()


class ExpectedToolRecord(FileRecord):
    """A call that the assistant should have made. A tool's name alone will do."""

    name: FilledName
    arguments: Json | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return make_storable(named_arguments(value) if isinstance(value, str) else value)

    def as_json(self) -> Json:
        arguments = {} if self.arguments is None else {"arguments": self.arguments}
        return {"name": self.name} | arguments


class RowRecord(FileRecord):
    id: Name = ""
    question: Text
    contexts: list[Text] = Field(default_factory=list, max_length=MAX_CHUNKS)
    answer: Text
    reference: Text | None = None
    reference_version: int | None = Field(default=None, ge=0, le=10**6)
    rag_version: Name = ""
    tags: dict[Name, Text] = Field(default_factory=dict)
    unscored_context: list[MessageRecord] = Field(default_factory=list, max_length=MAX_MESSAGES)
    conversation_id: Name = ""
    expected_tools: list[ExpectedToolRecord] | None = Field(default=None, max_length=MAX_MESSAGES)

    @field_validator("question")
    @classmethod
    def _asks_something(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("is empty")
        return question

    @property
    def tag_list(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.tags.items()]

    @property
    def messages(self) -> list[Message]:
        return [message.as_message() for message in self.unscored_context]

    @property
    def earlier_turns(self) -> list[Message]:
        return split_off_calls(self.messages)[0]

    @property
    def conversation(self) -> str:
        """A row that follows earlier turns is part of a conversation, even if it names none."""
        asked = [message.text for message in self.unscored_context if message.role == "user"]
        if self.conversation_id or not asked or self.is_exported:
            return self.conversation_id
        return name_by_questions([*asked, self.question])

    @property
    def is_exported(self) -> bool:
        """An export names the conversation of every row that has one."""
        return False

    @property
    def has_evidence(self) -> bool:
        return False

    @property
    def sources(self) -> list[Source]:
        return sources_of(self.contexts, self.messages)

    @property
    def source_texts(self) -> list[str]:
        return [source.text for source in self.sources]

    @property
    def has_tool_results(self) -> bool:
        messages = map(MessageRecord.as_message, self.unscored_context)
        return any(is_source(message, self.contexts) for message in messages)

    @property
    def is_chunks_only(self) -> bool:
        """Whether it comes with labels that were given against its chunks alone."""
        return False

    @property
    def expected_tools_as_json(self) -> list[Json] | None:
        if self.expected_tools is None:
            return None
        return [call.as_json() for call in self.expected_tools]
