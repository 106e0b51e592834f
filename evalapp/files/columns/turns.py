"""Chat messages where a question or an answer belongs, and conversations where a row belongs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import any_field_named, known_name, plain_name
from evalapp.files.formats.entries import Entry, Notes, is_blank
from evalapp.files.formats.literals import as_cell, spelled
from labeling.datasets.rows import MAX_MESSAGES
from labeling.errors import InputError

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "gpt", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_ROLE_KEYS = ("role", "speaker", "from", "author", "sender", "type")
_TEXT_KEYS = ("content", "text", "value", "message", "parts")
# A text that spells one object with none of these is data, such as {"from": "bot", "text": "…"}.
_ONLY_IN_MESSAGES = {"content", "parts", "messages", "turns", "data"}


class Turn(NamedTuple):
    role: str
    text: str
    chunks: dict[str, Any]  # the turn's own columns of chunks, by name

    def as_message(self) -> dict[str, str]:
        return {"role": self.role, "text": self.text}


def turns_in(value: Any) -> list[Turn]:
    """Empty unless the value is a list of chat messages, or a cell that spells one."""
    if isinstance(value, str):
        value = spelled(value) if value.startswith(("[", "{", '"[')) else None
        if isinstance(value, dict) and not value.keys() & _ONLY_IN_MESSAGES:
            return []
    if isinstance(value, dict):
        value = value.get("messages") or value.get("turns") or [value]
    if not isinstance(value, list):
        return []
    turns = list(filter(None, map(_turn, value)))
    return turns if len(turns) == len(value) else []


def question_in(turns: list[Turn], warn: Callable[[str], None]) -> tuple[str, list[dict[str, str]]]:
    """What the user said last, and the earlier turns and tool results that people should see."""
    asked = [place for place, turn in enumerate(turns) if turn.role == "user"]
    if not asked:
        raise InputError("the question is a list of messages, but none of them is the user's")
    earlier = [turn for turn in turns[: asked[-1]] if turn.role != "system" and turn.text]
    earlier += [turn for turn in turns[asked[-1] :] if turn.role == "tool"]
    if len(earlier) > MAX_MESSAGES:
        warn(f"Only the last {MAX_MESSAGES} of the earlier turns were kept")
    return turns[asked[-1]].text, [turn.as_message() for turn in earlier[-MAX_MESSAGES:]]


def reply_in(value: Any) -> Any:
    """The text of an answer that is given as messages. Any other value is returned as it is."""
    if turns := turns_in(value):
        replies = [turn.text for turn in turns if turn.role == "assistant"]
        return replies[-1] if replies else value
    listed = spelled(value) if isinstance(value, str) and value.startswith("[{") else value
    if isinstance(listed, list) and len(listed) == 1 and isinstance(listed[0], dict):
        # A text that spells an object with other keys too may be a structured answer.
        is_message = listed is value or listed[0].keys() <= {"text", "content", "type"}
        text = _text(listed[0]) if is_message else None
        return value if text is None else text
    return value


def conversation_column(given: dict[str, Any], roles: Roles) -> str | None:
    """The column that holds both the questions and the answers."""
    fields = roles.layout(given).fields
    if "answer" in fields or "question" not in fields:
        return None
    column = fields["question"][0]
    return column if _answered(turns_in(given[column])) else None


def rows_of(entry: Entry, roles: Roles, notes: Notes) -> Iterator[Entry]:
    """A row for each answer of a conversation, or else the entry itself."""
    column = isinstance(entry.given, dict) and conversation_column(entry.given, roles)
    if entry.fault or not column:
        yield entry
        return
    turns = turns_in(entry.given[column])
    answered = _answered(turns)
    shared, of_last = _about_turns(entry, column, len(answered) > 1, roles, notes)
    id_columns = roles.layout(shared).fields.get("id", []) if len(answered) > 1 else []
    for number, place in enumerate(answered, 1):
        given = shared | of_last if place == answered[-1] else dict(shared)
        given |= {name: f"{given[name]}-{number}" for name in id_columns if given[name]}
        earlier = turns[max(0, place - 2 * MAX_MESSAGES) : place]
        given[column] = [turn.as_message() for turn in earlier]
        given |= {"answer": turns[place].text} | turns[place].chunks
        if entry.is_cells:
            given = {name: as_cell(value) for name, value in given.items()}
        yield entry._replace(place=f"{entry.place}, turn {place + 1}", given=given)


def _about_turns(
    entry: Entry, column: str, has_several: bool, roles: Roles, notes: Notes
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The conversation's other values: those for each of its rows, and those for the last."""
    fields = roles.layout(entry.given).fields
    last_only = {*fields.get("contexts", ()), *fields.get("reference", ())}
    shared, of_last = {}, {}
    for name, value in entry.given.items():
        if name == column or is_blank(value):
            continue
        if (known_name(column), known_name(name)) == ("turns", "context"):
            notes.add(f"`{name}` was left out, since in DeepEval it is the ideal text", entry.place)
        elif has_several and _may_be_a_score(name, value):
            notes.add(f"`{name}` was left out, since it is about several answers", entry.place)
        elif name in last_only:
            of_last[name] = value
        else:
            shared[name] = value
    return shared, of_last


def _may_be_a_score(name: str, value: Any) -> bool:
    words = set(plain_name(name).split("_"))
    is_named = metric_named(name) or words & {"score", "scores", "metrics", "rating"}
    return bool(is_named) or str(value).startswith(("0.", "0,", "1.0"))


def _answered(turns: list[Turn]) -> list[int]:
    """The place of the assistant's last words after each of the user's turns."""
    last_by_question: dict[int, int] = {}
    question = None
    for place, turn in enumerate(turns):
        if turn.role == "user":
            question = place
        elif turn.role == "assistant" and question is not None and turn.text:
            last_by_question[question] = place
    return list(last_by_question.values())


def _turn(message: Any) -> Turn | None:
    if not isinstance(message, dict):
        return None
    if isinstance(message.get("data"), dict):  # LangChain's messages_to_dict
        message = message["data"] | {"type": message.get("type")}
    # Much that is no message has a `type`, such as {"type": "model", "value": "X200"}.
    role_keys = [key for key in _ROLE_KEYS if key != "type" or "content" in message]
    spellings = (str(message.get(key)).lower() for key in role_keys)
    role = next(filter(None, map(_ROLES.get, spellings)), None)
    if role is None or not message.keys() & {*_TEXT_KEYS, "tool_calls"}:
        return None
    chunks = {
        key: value
        for key, value in message.items()
        if any_field_named(known_name(key)) == "contexts" and value is not None
    }
    return Turn(role, _text(message) or "", chunks)


def _text(message: dict[str, Any]) -> str | None:
    content = next((message[key] for key in _TEXT_KEYS if message.get(key) is not None), None)
    if isinstance(content, list):  # parts, of which pictures and reasoning have no `text`
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, dict):
        return _text(content)
    return None if content is None else str(content)
