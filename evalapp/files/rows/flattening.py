"""Flattens a row whose fields are inside objects, as evaluation tools export them.

`{"outputs": {"answer": "Yes."}}` becomes `{"outputs.answer": "Yes."}`. The path then serves as a
column's name, which `columns.paths` may recognise and which the user can map.
"""

from collections.abc import Iterator
from typing import Any

from evalapp.files.columns.layout import FULL_FIT, Roles
from evalapp.files.columns.messages import turns_in
from evalapp.files.columns.names import FIELD_BY_SURE_NAME, SURE_NAMES, known_name, plain_name
from evalapp.files.columns.paths import field_at
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.literals import parse_printed
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows import promptfoo
from labeling.text.storable import text_or_json

IN_EVERY_EXPORT = {"id", "rag_version", "tags"}  # A row with these keys is taken for our own.
_MAX_OBJECTS_AROUND_A_FIELD = 3
# The row format's own objects, such as `tags`, are never flattened.
_KEPT_WHOLE = ScoredRow.model_fields.keys() - SURE_NAMES.keys()


def flatten(entry: Entry, roles: Roles) -> Entry:
    """Also marks an entry that evalapp exported in the row format."""
    row = entry.content
    if not isinstance(row, dict):
        return entry
    if isinstance(row.get("tags"), dict) and row.keys() >= IN_EVERY_EXPORT:
        entry = entry.as_exported()
    if entry.is_cells and not entry.is_exported:
        row = _with_parsed_objects(row, roles)
    objects = [name for name, value in row.items() if isinstance(value, dict)]
    if not objects:
        return entry
    if _KEPT_WHOLE.issuperset(objects) and not (entry.is_cells or promptfoo.is_result(row)):
        return entry
    row = promptfoo.with_plain_scores(row)
    # Without a question and an answer, every object is opened, so that the user sees what to map.
    opens_all = roles.fit(row) < FULL_FIT
    flat: dict[str, Any] = {}
    for name, value in row.items():
        may_open = isinstance(value, dict) and plain_name(name) not in _KEPT_WHOLE
        if may_open and (opens_all or _should_open(name, value, roles)):
            flat.update(_values_by_path(name, value, roles))
        else:
            flat[name] = value
    if entry.is_cells:
        flat = {name: text_or_json(value) for name, value in flat.items()}
    return entry._replace(content=flat)


def _with_parsed_objects(cells: dict[str, str], roles: Roles) -> dict[str, Any]:
    """Some tools export a table whose `inputs` and `outputs` are JSON."""
    objects = {}
    for name, cell in cells.items():
        value = parse_printed(cell) if cell.startswith("{") else cell
        if not isinstance(value, dict):
            continue
        may_be_text = name in roles.chosen or _is_named_for_text(name, cells)
        if _is_mapped_into(name, roles) or (not may_be_text and _holds_a_field(name, value)):
            objects[name] = value
    return cells | objects if objects else cells


def _is_named_for_text(column: str, cells: dict[str, str]) -> bool:
    """Under a name such as `answer`, JSON is what the user pasted or the model had to write."""
    name = known_name(column)
    if name == "expected_output":  # A tool that wraps this field wraps its `input` too.
        inputs = (cell for other, cell in cells.items() if known_name(other) == "input")
        return not any(cell.startswith("{") for cell in inputs)
    return name in FIELD_BY_SURE_NAME and name != "input"


def _values_by_path(path: str, value: dict[str, Any], roles: Roles) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        inner_path = f"{path}.{key}"
        if isinstance(inner, dict) and _should_open(inner_path, inner, roles):
            yield from _values_by_path(inner_path, inner, roles)
        else:
            yield inner_path, inner


def _should_open(path: str, value: dict[str, Any], roles: Roles) -> bool:
    if _is_mapped_into(path, roles):
        return True
    return path not in roles.chosen and _holds_a_field(path, value)


def _is_mapped_into(path: str, roles: Roles) -> bool:
    """Whether the user chose a column inside this object, as `run.reply` is inside `run`."""
    depth = path.count(".") + 1
    for column in roles.chosen:
        steps = column.split(".")
        if len(steps) > depth and plain_name(".".join(steps[:depth])) == plain_name(path):
            return True
    return False


def _holds_a_field(path: str, value: dict[str, Any]) -> bool:
    is_a_message = "role" in value and turns_in(value)
    if is_a_message or path.count(".") >= _MAX_OBJECTS_AROUND_A_FIELD:
        return False
    for key, inner in value.items():
        inner_path = f"{path}.{key}"
        if field_at(inner_path) or (isinstance(inner, dict) and _holds_a_field(inner_path, inner)):
            return True
    return False
