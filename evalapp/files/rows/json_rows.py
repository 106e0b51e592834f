"""Finds the rows in a JSON file.

A value of the file may be one row, or hold many: in a list, as `{"results": [{…}, {…}]}` does, by
column, as `{"question": […], "answer": […]}` does, or by index or id, as `{"0": {…}}` does.
Where it holds several lists, the one that fits best is read. A list's "fit" is how many of the
question and the answer its rows have.
"""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalapp.chat.items import read_item
from evalapp.files.columns.layout import FULL_FIT, REQUIRED_FIELDS, Roles
from evalapp.files.columns.messages import turns_in
from evalapp.files.columns.names import FIELD_BY_SURE_NAME, known_name, make_distinct
from evalapp.files.formats import jsonl
from evalapp.files.formats.entries import Entry, Notes, quote_names
from evalapp.files.formats.limits import MAX_NESTING
from evalapp.files.formats.values import is_list_of_texts
from evalapp.files.rows.conversations import conversation_column
from evalapp.files.rows.flattening import flatten
from labeling.errors import InputError

# What pandas's `to_json` writes with `orient="table"` and `orient="split"`.
_PANDAS_KEYS = ({"schema", "data"}, {"columns", "data"}, {"columns", "index", "data"})
_ROWS_TO_FIT = 100  # A list's fit is the best among this many of its first rows.


def read(
    path: Path, encoding: str, chosen_list: str, roles: Roles, notes: Notes
) -> Iterator[Entry]:
    """`chosen_list` is the path of one of several lists, or empty for the best one."""
    entries = _with_bare_chats_joined(jsonl.read(path, encoding), roles)
    first_two = list(islice(entries, 2))
    is_whole_file = len(first_two) == 1 and not jsonl.is_list_item(first_two[0])
    for entry in chain(first_two, entries):
        yield from _rows_in(entry, is_whole_file, chosen_list, roles, notes)


def _with_bare_chats_joined(entries: Iterator[Entry], roles: Roles) -> Iterator[Entry]:
    """A list of messages is one conversation, also where it stands under no key."""
    chat: Entry | None = None  # the list of messages that is being gathered
    for entry in entries:
        is_message = jsonl.is_list_item(entry) and _is_only_a_message(entry.content, roles)
        if chat and (not is_message or jsonl.is_first_list_item(entry)):
            yield chat
            chat = None
        if is_message:
            chat = chat or Entry(entry.place.partition(", row")[0], {"messages": []})
            chat.content["messages"].append(entry.content)
        elif isinstance(entry.content, list) and turns_in(entry.content):
            yield entry._replace(content={"messages": entry.content})
        else:
            yield entry
    if chat:
        yield chat


def _is_only_a_message(value: Any, roles: Roles) -> bool:
    """A row may have a `role` and a `text` too, beside its question and its answer."""
    return isinstance(value, dict) and roles.fit(value) < FULL_FIT and read_item(value) is not None


def _rows_in(
    entry: Entry, is_whole_file: bool, chosen_list: str, roles: Roles, notes: Notes
) -> list[Entry]:
    """The rows of the entry's best list, or the entry itself if no list fits well enough."""
    if not isinstance(entry.content, dict) or _has_question_and_answer(entry.content, roles):
        return [entry]
    as_row = flatten(entry, roles).content
    if not _is_like_a_row(as_row, roles):
        least_fit = 0 if is_whole_file else 1
    elif is_whole_file and _fit_of_list([as_row], roles) < FULL_FIT:
        least_fit = FULL_FIT  # A report's `input` may only name the file that its rows came from.
    else:
        return [entry]
    try:
        lists = dict(_lists_by_path(entry.content, roles))
    except InputError as error:
        return [entry._replace(fault=str(error))]
    if chosen_list and lists:
        if chosen_list not in lists:
            raise InputError(f"there is no list `{chosen_list}`. It has {quote_names(lists)}.")
        lists = {chosen_list: lists[chosen_list]}
    fits = {path: _fit_of_list(rows, roles) for path, rows in lists.items()}
    best_fit = max(fits.values(), default=-1)
    if best_fit < least_fit:
        return [entry]
    best_paths = [path for path, fit in fits.items() if fit == best_fit]
    if len(best_paths) > 1 and best_fit > 0:
        fault = f"{quote_names(best_paths)} each hold rows. Choose one as the sheet"
        return [entry._replace(fault=fault)]
    # If no column has a name that we know, the longest list is what a mapping can start from.
    path = max(best_paths, key=lambda path: len(lists[path]))
    if path and _has_values_outside(path, entry.content):
        notes.add_for_file(f"Everything outside `{path}` was left out")
    prefix = "" if is_whole_file else f"{entry.place}, "
    suffix = f" of `{path}`" if path else ""
    return [
        Entry(f"{prefix}row {number}{suffix}", row) for number, row in enumerate(lists[path], 1)
    ]


def _has_question_and_answer(value: dict[str, Any], roles: Roles) -> bool:
    """Whether both are texts under sure names, so that nothing inside could be the rows."""
    if roles.chosen:  # A chosen column may be inside an object, and take the place of either.
        return False
    layout = roles.layout(value)
    if layout.fit < FULL_FIT:
        return False
    question, answer = layout.fields["question"][0], layout.fields["answer"][0]
    if question in layout.guessed or answer in layout.guessed:
        return False
    return isinstance(value[question], str) and isinstance(value[answer], str)


def _is_like_a_row(value: dict[str, Any], roles: Roles) -> bool:
    """One lesser name is too little: `questions` or `output` may as well hold a list of rows."""
    if conversation_column(value, roles) is not None:
        return True
    fields = roles.layout(value).fields
    columns = [fields[field][0] for field in REQUIRED_FIELDS if field in fields]
    has_sure_name = any(known_name(column) in FIELD_BY_SURE_NAME for column in columns)
    return (len(columns) == FULL_FIT or has_sure_name) and not _is_by_column(value, roles)


def _fit_of_list(rows: list[Any], roles: Roles) -> int:
    fits = []
    for row in rows[:_ROWS_TO_FIT]:
        if isinstance(row, dict):
            flat = flatten(Entry("", row), roles).content
            fits.append(FULL_FIT if conversation_column(flat, roles) else roles.fit(flat))
    return max(fits, default=0)


def _has_values_outside(path: str, value: dict[str, Any]) -> bool:
    if len(value) != 1:
        return len(value) > 1
    key, inner = next(iter(value.items()))
    if key == path or not isinstance(inner, dict):
        return False
    return _has_values_outside(path.removeprefix(f"{key}."), inner)


def _lists_by_path(
    value: Any, roles: Roles, path: str = "", depth: int = 0
) -> Iterator[tuple[str, list[Any]]]:
    """Everything in the value that could be a list of rows."""
    if depth > MAX_NESTING:
        raise InputError("nested too deeply")
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield path, value
    elif isinstance(value, dict):
        rows = _rows_of_object(value, roles, is_outermost=not path)
        if rows is not None:
            yield path, rows
            return
        for key, inner in value.items():
            yield from _lists_by_path(inner, roles, f"{path}.{key}" if path else key, depth + 1)


def _rows_of_object(value: dict[str, Any], roles: Roles, is_outermost: bool) -> list[Any] | None:
    """The rows, if the object is a table as pandas or Hugging Face's `datasets` writes one."""
    if set(value) in _PANDAS_KEYS and isinstance(value["data"], list):
        if "schema" in value:
            return [_without_index(row) for row in value["data"]]
        if isinstance(value["columns"], list):
            return [_with_names(value["columns"], row) for row in value["data"]]
    if _is_by_column(value, roles) and (is_outermost or roles.has_field("question", value)):
        return _rows_from_columns(value)
    rows = list(value.values())
    if not rows or not all(isinstance(row, dict) for row in rows):
        return None
    if all(map(str.isdigit, value)):  # The keys are row numbers.
        return rows
    if all(_is_like_a_row(row, roles) and roles.has_field("question", row) for row in rows):
        return [
            row if roles.has_field("id", row) else {"id": key} | row for key, row in value.items()
        ]
    return None


def _without_index(row: Any) -> Any:
    if isinstance(row, dict) and isinstance(row.get("index"), int):
        return {name: value for name, value in row.items() if name != "index"}
    return row


def _with_names(columns: list[Any], row: Any) -> dict[str, Any]:
    if not isinstance(row, list) or len(row) != len(columns):
        raise InputError("`columns` and the rows of `data` do not have the same length")
    return dict(zip(make_distinct(map(str, columns)), row, strict=True))


def _is_by_column(value: dict[str, Any], roles: Roles) -> bool:
    fields = roles.layout(value).fields
    if "question" in fields and "answer" in fields:
        questions = value[fields["question"][0]]
        answers = value[fields["answer"][0]]
        is_column = isinstance(questions, list | dict) and not turns_in(questions)
        return is_column and type(answers) is type(questions)
    # Under names that we do not know, it takes columns of equal length, and one of them of texts.
    columns = list(_columns_in(value).values())
    return (
        len(columns) == len(value) > 1
        and all(column.keys() == columns[0].keys() for column in columns)
        and all(map(str.isdigit, columns[0]))
        and any(is_list_of_texts(list(column.values())) for column in columns)
    )


def _columns_in(value: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each list or object in the value, as its cells by row index."""
    columns = {}
    for name, inner in value.items():
        if isinstance(inner, dict):
            columns[name] = inner
        elif isinstance(inner, list):
            columns[name] = {str(index): cell for index, cell in enumerate(inner)}
    return columns


def _rows_from_columns(value: dict[str, Any]) -> list[dict[str, Any]]:
    """A plain value beside the columns, such as a model's name, goes into every row."""
    columns = _columns_in(value)
    first_name, first_column = next(iter(columns.items()))
    for name, column in columns.items():
        if column.keys() != first_column.keys():
            raise InputError(f"the columns `{first_name}` and `{name}` do not have the same rows")
    return [
        value | {name: column[index] for name, column in columns.items()} for index in first_column
    ]
