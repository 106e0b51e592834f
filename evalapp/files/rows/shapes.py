"""The rows in a JSON value, which may be one row, wrap them, or hold them by column or index."""

from collections.abc import Iterator
from typing import Any

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.names import FIELD_BY_NAME, NAMES, distinct, known_name, plain_name
from evalapp.files.columns.paths import field_at
from evalapp.files.columns.turns import conversation_column, turns_in
from evalapp.files.formats.entries import Entry, Notes, quoted
from evalapp.files.formats.limits import MAX_NESTING
from evalapp.files.formats.literals import as_cell, spelled
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows import promptfoo
from labeling.errors import InputError

_DEEPEST_FIELD = 3  # objects around it
IN_EVERY_EXPORT = {"id", "rag_version", "tags"}
_PANDAS_KEYS = ({"schema", "data"}, {"columns", "data"}, {"columns", "index", "data"})


def rows_in(entry: Entry, is_alone: bool, wanted: str, roles: Roles, notes: Notes) -> list[Entry]:
    """`is_alone` if the value is the whole file. `wanted` names one of several lists of rows."""
    given = entry.given
    if not isinstance(given, dict):
        return [entry]
    as_row = opened(entry, roles).given
    is_row_like = _is_a_row(as_row, roles)
    # A report's `input` may only name the file that its rows came from.
    if is_row_like and (not is_alone or _fit(roles, [as_row]) == 2):
        return [entry]
    try:
        found = dict(_lists(given, roles))
    except InputError as error:
        return [entry._replace(fault=str(error))]
    if wanted and found and wanted not in found:
        raise InputError(f"there is no list `{wanted}`. It has {quoted(found)}.")
    fits = {path: _fit(roles, rows) for path, rows in found.items() if wanted in ("", path)}
    highest = max(fits.values(), default=-1)
    if highest < (2 if is_row_like else 0 if is_alone else 1):
        return [entry]
    best = [path for path, fit in fits.items() if fit == highest]
    if len(best) > 1 and highest:
        return [entry._replace(fault=f"{quoted(best)} each hold rows. Choose one as the sheet")]
    # If no column has a name that we know, the longest list is what a mapping can start from.
    path = max(best, key=lambda one: len(found[one]))
    if path and len(_around(given, path)) > 1:
        notes.add_for_file(f"Everything outside `{path}` was left out")
    before, within = "" if is_alone else f"{entry.place}, ", f" of `{path}`" * bool(path)
    return [Entry(f"{before}row {n}{within}", row) for n, row in enumerate(found[path], 1)]


def opened(entry: Entry, roles: Roles) -> Entry:
    """A field inside an object has a path, such as `outputs.answer`, by which it can be mapped."""
    row = entry.given
    if not isinstance(row, dict):
        return entry
    if isinstance(row.get("tags"), dict) and row.keys() >= IN_EVERY_EXPORT:
        entry = entry._replace(is_exported=True)
    if entry.is_cells and not entry.is_exported:
        row = _with_objects(row, roles)
    if not any(isinstance(value, dict) for value in row.values()):
        return entry
    row = promptfoo.with_plain_scores(row)
    is_lost = not {"question", "answer"} <= roles.layout(row).fields.keys()
    flat: dict[str, Any] = {}
    for name, value in row.items():
        is_ours = plain_name(name) in ScoredRow.model_fields and plain_name(name) not in NAMES
        if isinstance(value, dict) and not is_ours and (is_lost or _is_wanted(name, value, roles)):
            flat.update(_paths(name, value, roles))
        else:
            flat[name] = value
    if entry.is_cells:
        flat = {name: as_cell(value) for name, value in flat.items()}
    return entry._replace(given=flat)


def _with_objects(cells: dict[str, str], roles: Roles) -> dict[str, Any]:
    """Some tools export a table whose `inputs` and `outputs` are JSON."""
    objects = {}
    for name, cell in cells.items():
        if not cell.startswith("{") or not isinstance(value := spelled(cell), dict):
            continue
        may_be_text = name in roles.chosen or _is_named_for_text(name, cells)
        if _is_mapped_into(name, roles) or (not may_be_text and _holds_a_field(name, value)):
            objects[name] = value
    return cells | objects if objects else cells


def _is_named_for_text(column: str, cells: dict[str, str]) -> bool:
    """Under such a name, JSON is what the user pasted or what the model was asked to write."""
    name = known_name(column)
    if name == "expected_output":  # A tool that wraps this one wraps its `input` too.
        inputs = (cell for other, cell in cells.items() if known_name(other) == "input")
        return not any(cell.startswith("{") for cell in inputs)
    return name in FIELD_BY_NAME and name != "input"


def _paths(path: str, value: dict[str, Any], roles: Roles) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        inner_path = f"{path}.{key}"
        if isinstance(inner, dict) and _is_wanted(inner_path, inner, roles):
            yield from _paths(inner_path, inner, roles)
        else:
            yield inner_path, inner


def _is_wanted(path: str, value: dict[str, Any], roles: Roles) -> bool:
    return _is_mapped_into(path, roles) or (
        path not in roles.chosen and _holds_a_field(path, value)
    )


def _is_mapped_into(path: str, roles: Roles) -> bool:
    depth = path.count(".") + 1
    outer_paths = (
        column.split(".")[:depth] for column in roles.chosen if column.count(".") >= depth
    )
    return any(plain_name(".".join(outer)) == plain_name(path) for outer in outer_paths)


def _holds_a_field(path: str, value: dict[str, Any]) -> bool:
    is_a_message = "role" in value and turns_in(value)
    if is_a_message or path.count(".") >= _DEEPEST_FIELD:
        return False
    return any(
        field_at(f"{path}.{key}")
        or (isinstance(inner, dict) and _holds_a_field(f"{path}.{key}", inner))
        for key, inner in value.items()
    )


def _is_a_row(given: dict[str, Any], roles: Roles) -> bool:
    """A lone `questions` or `output` may as well be the wrapper's."""
    fields = roles.layout(given).fields
    named = [fields[name][0] for name in ("question", "answer") if name in fields]
    is_sure = len(named) == 2 or any(known_name(one) in FIELD_BY_NAME for one in named)
    is_conversation = conversation_column(given, roles) is not None
    return is_conversation or (is_sure and not _is_by_column(given, roles))


def _fit(roles: Roles, rows: list[Any]) -> int:
    """How many of the question and the answer the best of the first rows has."""
    objects = (opened(Entry("", row), roles).given for row in rows[:100] if isinstance(row, dict))
    return max((_fit_of_row(roles, row) for row in objects), default=0)


def _fit_of_row(roles: Roles, row: dict[str, Any]) -> int:
    if conversation_column(row, roles):
        return 2
    return roles.has("question", row) + roles.has("answer", row)


def _around(given: dict[str, Any], path: str) -> dict[str, Any]:
    """The first object on the way to the rows that holds anything else."""
    for key, value in given.items():
        if len(given) == 1 and isinstance(value, dict) and key != path:
            return _around(value, path.removeprefix(f"{key}."))
    return given


def _lists(
    value: Any, roles: Roles, path: str = "", depth: int = 0
) -> Iterator[tuple[str, list[Any]]]:
    if depth > MAX_NESTING:
        raise InputError("nested too deeply")
    if isinstance(value, list) and any(isinstance(one, dict) for one in value):
        yield path, value
    elif isinstance(value, dict) and (rows := _rows_of(value, roles, not path)) is not None:
        yield path, rows
    elif isinstance(value, dict):
        for key, one in value.items():
            yield from _lists(one, roles, f"{path}.{key}" if path else key, depth + 1)


def _rows_of(given: dict[str, Any], roles: Roles, is_outermost: bool) -> list[Any] | None:
    """The shapes of pandas's `to_json` and of `datasets`."""
    if set(given) in _PANDAS_KEYS and isinstance(data := given["data"], list):
        if "schema" in given:
            return [_without_index(row) for row in data]
        if isinstance(given["columns"], list):
            return [_named(given["columns"], row) for row in data]
    if _is_by_column(given, roles) and (is_outermost or roles.has("question", given)):
        return _by_column(given)
    rows = list(given.values())
    if rows and all(isinstance(row, dict) for row in rows):
        if all(map(str.isdigit, given)):
            return rows
        if all(_is_a_row(row, roles) and roles.has("question", row) for row in rows):
            return [
                row if roles.has("id", row) else {"id": key} | row for key, row in given.items()
            ]
    return None


def _without_index(row: Any) -> Any:
    if isinstance(row, dict) and isinstance(row.get("index"), int):
        return {name: value for name, value in row.items() if name != "index"}
    return row


def _named(columns: list[Any], row: Any) -> Any:
    if not isinstance(row, list) or len(row) != len(columns):
        raise InputError("`columns` and the rows of `data` do not have the same length")
    return dict(zip(distinct(map(str, columns)), row, strict=True))


def _is_by_column(given: dict[str, Any], roles: Roles) -> bool:
    fields = roles.layout(given).fields
    if "question" in fields and "answer" in fields:
        question, answer = (given[fields[name][0]] for name in ("question", "answer"))
        is_column = isinstance(question, list | dict) and not turns_in(question)
        return is_column and type(answer) is type(question)
    # Under names that we do not know, only columns of plain values are a sure sign.
    columns = [_cells(one) for one in given.values() if isinstance(one, list | dict)]
    return (
        len(columns) == len(given) > 1
        and all(one.keys() == columns[0].keys() for one in columns)
        and all(map(str.isdigit, columns[0]))
        and any(all(isinstance(cell, str) for cell in one.values()) for one in columns)
    )


def _cells(column: list[Any] | dict[str, Any]) -> dict[str, Any]:
    return column if isinstance(column, dict) else {str(n): one for n, one in enumerate(column)}


def _by_column(given: dict[str, Any]) -> list[dict[str, Any]]:
    """A plain value beside the columns, such as a model's name, goes for every row."""
    columns = {name: _cells(one) for name, one in given.items() if isinstance(one, list | dict)}
    first = next(iter(columns))
    for name, column in columns.items():
        if column.keys() != columns[first].keys():
            raise InputError(f"the columns `{first}` and `{name}` do not have the same rows")
    return [given | {name: one[index] for name, one in columns.items()} for index in columns[first]]
