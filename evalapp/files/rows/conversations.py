"""Splits an entry that holds a whole conversation into an entry for each of its answers."""

from collections.abc import Iterator
from typing import Any

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.messages import Turn, turns_in
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import known_name, plain_name
from evalapp.files.formats.entries import Entry, Notes, is_blank
from labeling.datasets.rows import MAX_MESSAGES
from labeling.text.storable import text_or_json


def conversation_column(values: dict[str, Any], roles: Roles) -> str | None:
    """The column whose messages hold both the questions and the answers, if there is one."""
    fields = roles.layout(values).fields
    if "answer" in fields or "question" not in fields:
        return None
    column = fields["question"][0]
    return column if _answer_indexes(turns_in(values[column])) else None


def split_by_answer(entry: Entry, roles: Roles, notes: Notes) -> Iterator[Entry]:
    """Each new entry has the earlier turns as its question. Any other entry is given as it is."""
    column = conversation_column(entry.content, roles) if isinstance(entry.content, dict) else None
    if entry.fault or not column:
        yield entry
        return
    turns = turns_in(entry.content[column])
    answer_indexes = _answer_indexes(turns)
    has_several_answers = len(answer_indexes) > 1
    shared, last_only = _sort_other_values(entry, column, has_several_answers, roles, notes)
    id_columns = roles.layout(shared).fields.get("id", []) if has_several_answers else []
    for number, index in enumerate(answer_indexes, 1):
        values = dict(shared)
        if index == answer_indexes[-1]:
            values |= last_only
        for id_column in id_columns:
            if values[id_column]:
                values[id_column] = f"{values[id_column]}-{number}"
        # Twice the limit leaves room for the system turns and empty turns, which are dropped later.
        earlier_turns = turns[max(0, index - 2 * MAX_MESSAGES) : index]
        values[column] = [turn.as_message() for turn in earlier_turns]
        values["answer"] = turns[index].text
        values |= turns[index].chunk_columns
        if entry.is_cells:
            values = {name: text_or_json(value) for name, value in values.items()}
        yield entry._replace(place=f"{entry.place}, turn {index + 1}", content=values)


def _sort_other_values(
    entry: Entry, turns_column: str, has_several_answers: bool, roles: Roles, notes: Notes
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values beside the turns: those for every answer, and those only for the last answer."""
    fields = roles.layout(entry.content).fields
    last_only_columns = fields.get("contexts", []) + fields.get("reference", [])
    shared, last_only = {}, {}
    for name, value in entry.content.items():
        if name == turns_column or is_blank(value):
            continue
        if known_name(turns_column) == "turns" and known_name(name) == "context":
            notes.add(f"`{name}` was left out, since in DeepEval it is the ideal text", entry.place)
        elif has_several_answers and _may_be_a_score(name, value):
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


def _answer_indexes(turns: list[Turn]) -> list[int]:
    """The index of the assistant's last text after each of the user's turns."""
    answer_by_question: dict[int, int] = {}
    question_index = None
    for index, turn in enumerate(turns):
        if turn.role == "user":
            question_index = index
        elif turn.role == "assistant" and question_index is not None and turn.text:
            answer_by_question[question_index] = index
    return list(answer_by_question.values())
