"""Splits an entry that holds a whole conversation into an entry for each of its answers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalapp.chat.transcript import Line, read_lines, within_limits
from evalapp.files.columns.layout import Role, Roles
from evalapp.files.columns.messages import TURNS_LEFT_OUT, turns_in
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import (
    EXPECTED_CALLS,
    LABELS,
    MADE_CALLS,
    RATING,
    field_named,
    known_name,
    plain_name,
)
from evalapp.files.formats.entries import Entry, Notes, as_shown, is_blank
from evalapp.files.formats.values import as_text
from labeling.datasets.conversations import name_by_questions
from labeling.text.messages import MAX_MESSAGES
from labeling.text.storable import text_or_json

MAX_TURNS = 2_000  # the user's messages in one conversation
_ID_COLUMNS = ("conversation_id", "session_id", "thread_id", "chat_id")
_LABELLED_FIELDS = (RATING, "claims", "reference_claims", "retired_claims", "row_labels")


class _Exchange(NamedTuple):
    """One of the user's messages, and what followed up to their next."""

    place: int  # of the question among the conversation's lines
    question: Line
    calls: list[Line]
    answer: Line | None


def conversation_column(values: dict[str, Any], roles: Roles) -> str | None:
    """The column whose messages hold both the questions and the answers, if there is one."""
    column = _question_without_answer(values, roles)
    if column is None:
        return None
    exchanges = _exchanges_in(read_lines(turns_in(values[column])))
    return column if any(exchange.answer for exchange in exchanges) else None


def split_by_answer(entry: Entry, roles: Roles, notes: Notes) -> Iterator[Entry]:
    """Each new entry has the keys of the row format. Any other entry is given as it is."""
    is_readable = isinstance(entry.content, dict) and not entry.fault
    column = _question_without_answer(entry.content, roles) if is_readable else None
    if not column:
        yield entry
        return
    lines = read_lines(turns_in(entry.content[column]))
    exchanges = _exchanges_in(lines)
    answered = [exchange for exchange in exchanges if exchange.answer]
    if not answered:
        yield entry
        return
    if len(exchanges) > MAX_TURNS:
        fault = f"a conversation may have {MAX_TURNS:,} turns, and this has {len(exchanges):,}"
        yield entry._replace(fault=fault)
        return
    if len(answered) < len(exchanges):
        notes.add("A message of the user's got no answer, and so makes no row", entry.place)
    shared, last_only = _sort_other_values(entry, column, len(answered) > 1, roles, notes)
    id_columns = roles.layout(shared).fields.get("id", [])
    _name_conversation(shared, id_columns, exchanges, roles)
    for number, exchange in enumerate(answered, 1):
        assert exchange.answer
        place = f"{entry.place}, turn {exchange.answer.number}"
        values = shared | (last_only if number == len(answered) else {})
        if len(answered) > 1:
            values |= {name: f"{shared[name]}-{number}" for name in id_columns}
        values |= {column: exchange.question.message.text, "answer": exchange.answer.message.text}
        values |= _chunk_columns(exchange.answer)
        if messages := _messages_before(exchange, lines, notes, place):
            values["unscored_context"] = messages
        if entry.is_cells:
            values = {name: text_or_json(value) for name, value in values.items()}
        yield entry._replace(place=place, content=values, is_turn=True)


def _question_without_answer(values: dict[str, Any], roles: Roles) -> str | None:
    fields = roles.layout(values).fields
    return None if "answer" in fields or "question" not in fields else fields["question"][0]


def _exchanges_in(lines: list[Line]) -> list[_Exchange]:
    places = [place for place, line in enumerate(lines) if line.message.role == "user"]
    exchanges = []
    for start, end in zip(places, [*places[1:], len(lines)], strict=False):
        replies = lines[start + 1 : end]
        calls = [line for line in replies if line.message.role == "tool"]
        exchanges.append(_Exchange(start, lines[start], calls, _answer_among(replies)))
    return exchanges


def _answer_among(replies: list[Line]) -> Line | None:
    """The assistant's last text, unless it only announces a call, as "Let me look" does."""
    for line in reversed(replies):
        if line.message.role == "assistant":
            return line
        # Ragas lists a call beside the very answer that it led to, with no id and no result.
        if line.call_id or not line.awaits_result:
            return None
    return None


def _messages_before(
    exchange: _Exchange, lines: list[Line], notes: Notes, place: str
) -> list[dict[str, str]]:
    latest = lines[max(0, exchange.place - MAX_MESSAGES) : exchange.place]
    calls = [line.message for line in exchange.calls]
    kept = within_limits([line.message for line in latest], calls)
    if len(kept) < exchange.place + len(calls):
        notes.add(TURNS_LEFT_OUT, place)
    return [message.as_json() for message in kept]


def _chunk_columns(answer: Line) -> dict[str, Any]:
    """DeepEval gives each turn its own `retrieval_context`."""
    given = {name: value for name, value in answer.fields.items() if value is not None}
    return {name: value for name, value in given.items() if field_named(name) == "contexts"}


def _name_conversation(
    shared: dict[str, Any], id_columns: list[str], exchanges: list[_Exchange], roles: Roles
) -> None:
    """Gives the values a `conversation_id`, unless they have one."""
    if roles.has_field("conversation_id", shared):
        return
    named = [name for name in shared if plain_name(name) in _ID_COLUMNS] + id_columns
    if named:
        shared["conversation_id"] = as_text(as_shown(shared[named[0]]))
    else:
        questions = [exchange.question.message.text for exchange in exchanges]
        shared["conversation_id"] = name_by_questions(questions)


def _sort_other_values(
    entry: Entry, turns_column: str, has_several_answers: bool, roles: Roles, notes: Notes
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values beside the turns: those for every answer, and those only for the last answer."""
    fields = roles.layout(entry.content).fields
    last_only_columns = fields.get("contexts", []) + fields.get("reference", [])
    label_columns = {
        column
        for field, columns in fields.items()
        if field in _LABELLED_FIELDS or field.startswith(LABELS)
        for column in columns
    }
    shared, last_only = {}, {}
    for name, value in entry.content.items():
        is_about_calls = plain_name(name) in (*MADE_CALLS, *EXPECTED_CALLS)
        # An empty list of expected calls says that none is expected.
        expects_no_call = is_about_calls and value == []
        is_failed_score = metric_named(name) and not has_several_answers
        if name == turns_column or (is_blank(value) and not (expects_no_call or is_failed_score)):
            continue
        is_score = roles.chosen.get(name) == [Role.SCORE] or _may_be_a_score(name, value)
        if known_name(turns_column) == "turns" and known_name(name) == "context":
            notes.add(f"`{name}` was left out, since in DeepEval it is the ideal text", entry.place)
        elif has_several_answers and (is_about_calls or is_score or name in label_columns):
            notes.add(f"`{name}` was left out, since it is about several answers", entry.place)
        elif name in last_only_columns:
            last_only[name] = value
        else:
            shared[name] = value
    return shared, last_only


def _may_be_a_score(column: str, value: Any) -> bool:
    words = set(plain_name(column).split("_"))
    if metric_named(column) or words & {"score", "scores", "metrics", "rating"}:
        return True
    return str(value).startswith(("0.", "0,", "1.0"))
