"""From a row under the file's own column names to one in the row format."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from evalapp.files.columns import turns
from evalapp.files.columns.chunks import chunk_in, chunks_in
from evalapp.files.columns.extras import Extras
from evalapp.files.columns.layout import Layout, Roles
from evalapp.files.columns.names import (
    NAMES,
    RATING,
    FieldMapping,
    known_name,
    parse_mapping,
    plain_name,
)
from evalapp.files.columns.nested_values import is_list_of_results
from evalapp.files.columns.paths import is_doubtful
from evalapp.files.columns.ratings import Ratings
from evalapp.files.formats.entries import (
    MAX_NAMED,
    Entry,
    Notes,
    NumberCell,
    as_shown,
    is_blank,
    quoted,
)
from evalapp.files.formats.jsonl import without_repeats
from evalapp.files.formats.literals import spelled
from evalapp.files.formats.values import as_text, is_count, is_plain_list
from labeling.errors import InputError

__all__ = ["NAMES", "Columns", "is_blank", "parse_mapping", "plain_name"]

# The parts of a row that people write by hand, and in which every key is one of ours.
_NESTED = ("claims", "reference_claims", "row_labels", "human_scores", "external_scores")
_EXCELS_LONGEST = 32_767
# Under a name such as `target` or `document`, these are a class or a source, and no text.
_NO_TEXT = re.compile(
    r"true|false|pass|fail|[01](\.0)?|https?://\S+|[^\n]{1,100}\.(pdf|md|txt|html?|docx?)", re.I
)
# Such as "Pricing FAQ". Chinese and Japanese say much in a few characters, and without spaces.
_LABEL = re.compile(r"[^\s\[{\u3000-\u9fff]{1,20}(?: [^\s\u3000-\u9fff]{1,20}){0,2}(?<![.!?])")
BOTH = "+"  # joins the fields of a column that holds two, as in "contexts+reference"

Warn = Callable[[str], None]


class Columns:
    def __init__(
        self,
        mapping: FieldMapping,
        roles: Mapping[str, str] | None = None,
        chunk_separator: str = "",
    ) -> None:
        self.roles = Roles(_chosen(mapping, roles or {}))
        self.extras = Extras()
        self.ratings: Ratings | None = None  # once the scale of each column of marks is known
        self.warnings = Notes()
        self._separator = chunk_separator

    def translate(self, given: Any, entry: Entry | None = None) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise InputError('a row must be a JSON object, such as {"question": …, "answer": …}')
        entry = entry or Entry("", given)
        warn = partial(self.warnings.add, place=entry.place)
        layout = self.roles.layout(given)
        _require_fields(layout, given)
        others = {column: given[column] for column in layout.others}
        if entry.is_cells:
            others = {column: spelled(cell) for column, cell in others.items()}
            if any(len(cell) == _EXCELS_LONGEST for cell in given.values()):
                warn("A cell has 32,767 characters, so Excel's limit has probably cut it short")
        _weigh_rivals(layout, given, others, warn)
        row: dict[str, Any] = {}
        for field, columns in layout.fields.items():
            if _is_a_tag(field, layout, given, columns[0]):
                others[columns[0]] = given[columns[0]]
            elif field == "contexts" and (chunks := _exported_chunks(entry, given[columns[0]])):
                row[field] = chunks
            elif field == "contexts":
                row[field] = self._chunks(layout, given, others, warn)
            elif field in NAMES:
                row[field] = _text(field, given, columns, entry, warn)
            elif field == RATING:
                continue
            elif not entry.is_cells:
                row[field] = _only(field, {column: given[column] for column in columns})
            else:
                _take_cells(field, given[columns[0]], columns[0], row, others)
        for column in layout.fields.get("reference", ()):
            if row.get("reference") and _is_a_label(layout, given, column):
                warn(
                    f"`{column}` was read as the reference, though it has only a few words. "
                    "If it is no reference, read it as a tag"
                )
        messages = [] if _is_verbatim(entry, row["question"]) else turns.turns_in(row["question"])
        if messages:
            row["question"], earlier = turns.question_in(messages, warn)
            row["unscored_context"] = row.get("unscored_context") or earlier
        if "scores" in row:
            others = _with_users_scores(row, others)
        row.update({field: _with_plain_keys(row[field]) for field in _NESTED if field in row})
        if self.ratings and isinstance(own_ratings := row.get("human_scores") or [], list):
            marks = {column: given[column] for column in layout.fields.get(RATING, ())}
            row["human_scores"] = own_ratings + self.ratings.of(marks)
        _add_extras(row, *self.extras.sort(others, layout.others, entry, self.warnings))
        return row

    def _chunks(
        self, layout: Layout, given: dict[str, Any], others: dict[str, Any], warn: Warn
    ) -> Any:
        columns = layout.fields["contexts"]
        if layout.spread:
            return [chunk for column in columns for chunk in chunk_in(as_shown(given[column]))]
        found: dict[str, Any] = {}
        for column in columns:
            value = as_shown(given[column])
            chunks = found[column] = chunks_in(value, column, self._separator, warn)
            # A `retrieved_docs` may as well be how many there were, or which.
            if column in layout.guessed and (is_count(value) or not is_plain_list(chunks or [])):
                found[column], others[column] = [], value
            elif is_count(value):
                warn(f"`{column}` is a number, which was read as the text of one chunk")
        return _only("contexts", found)


def _chosen(mapping: FieldMapping, roles: Mapping[str, str]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for field, columns in mapping.items():
        for column in [columns] if isinstance(columns, str) else columns:
            fields = chosen.setdefault(column, [])
            if field not in fields:
                fields.append(field)
    return chosen | {column: role.split(BOTH) for column, role in roles.items()}


def _is_a_tag(field: str, layout: Layout, given: dict[str, Any], column: str) -> bool:
    """A few words may well be a reference, but are hardly a chunk."""
    if field not in ("contexts", "reference") or column not in layout.last_resorts:
        return False
    if field == "contexts" and _is_a_label(layout, given, column):
        return True
    return bool(_NO_TEXT.fullmatch(as_text(given[column])))


def _is_a_label(layout: Layout, given: dict[str, Any], column: str) -> bool:
    value = given[column]
    if column not in layout.last_resorts or isinstance(value, list | dict) or is_blank(value):
        return False
    return bool(_LABEL.fullmatch(as_text(value)))


def _is_verbatim(entry: Entry, value: Any) -> bool:
    """A stored text may look like a message, and must still come back as it was."""
    return entry.is_exported and isinstance(value, str)


def _exported_chunks(entry: Entry, value: Any) -> list[str]:
    """Empty unless they are to be kept as they are, whatever they spell."""
    if not entry.is_exported:
        return []
    chunks = spelled(value) if entry.is_cells else value
    is_texts = isinstance(chunks, list) and all(isinstance(chunk, str) for chunk in chunks)
    return chunks if is_texts else []


def _with_users_scores(row: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """`scores` is the row format's list, unless it holds another tool's scores by name."""
    if isinstance(row["scores"], dict):
        return without_repeats([*others.items(), *row.pop("scores").items()])
    if is_list_of_results(row["scores"]) and "definition" not in row["scores"][0]:
        return others | {"scores": row.pop("scores")}
    return others


def _require_fields(layout: Layout, given: dict[str, Any]) -> None:
    for field in ("question", "answer"):
        if field not in layout.fields:
            raise InputError(
                f"there is no {field}. Name it {', '.join(NAMES[field])}, or map {field}=COLUMN. "
                f"The row has: {', '.join(name[:60] for name in list(given)[:MAX_NAMED])}"
            )


def _text(field: str, given: dict[str, Any], columns: list[str], entry: Entry, warn: Warn) -> Any:
    values = {}
    for column in columns:
        value = given[column]
        if isinstance(value, NumberCell) and value.shown is None and field != "id":
            warn(
                f"`{column}` is a number, and its format is not read from an .xls file: "
                "15% reads as 0.15. To keep the format, save the file as .xlsx"
            )
        value = as_shown(value)
        may_be_messages = field in ("answer", "reference") and not _is_verbatim(entry, value)
        values[column] = turns.reply_in(value) if may_be_messages else value
    if field == "reference":  # old Ragas has a list of them
        for column, value in values.items():
            listed = spelled(value) if entry.is_cells else value
            is_many = not entry.is_cells or known_name(column).endswith("s")
            if is_plain_list(listed) and (is_many or len(listed) < 2):
                values[column] = as_text(listed, "\n")
    value = _only(field, values)
    if field == "answer" and is_plain_list(value) and len(value) == 1:
        (value,) = value
    if field == "id" and type(value) is float and value.is_integer():
        return int(value)  # pandas makes floats of a column with a gap in it
    if value is None and field in ("question", "answer"):
        return ""
    return as_text(value) if isinstance(value, bool) else value


def _take_cells(
    field: str, cell: str, column: str, row: dict[str, Any], others: dict[str, Any]
) -> None:
    """A table's `claims` may be the row format's, printed, or only a count of that name."""
    value = spelled(cell)
    if isinstance(value, list | dict) or field == "tags":
        row[field] = value
    else:
        others[column] = value


def _weigh_rivals(
    layout: Layout, given: dict[str, Any], others: dict[str, Any], warn: Warn
) -> None:
    for column, field in layout.rivals.items():
        chosen = layout.fields.get(field, [])
        if column in layout.left_out:
            del others[column]
        if is_blank(given[column]) or any(given[column] == given[one] for one in chosen):
            continue
        # Where a file has only these two, its `answer` is often the reference.
        if field == "answer" and "reference" not in layout.fields and not is_doubtful(column):
            _only(field, {one: given[one] for one in (*chosen, column)})
        if column not in others:
            warn(f"`{column}` was left out. If it holds the retrieved chunks, map {field}={column}")
        else:
            warn(f"`{column}` could also be the {field}. If it is, map {field}={column}")


def _add_extras(row: dict[str, Any], scores: list[Any], tags: dict[str, str]) -> None:
    own_tags, own_scores = row.get("tags") or {}, row.get("external_scores") or []
    if isinstance(own_tags, str | list):
        own_tags = {"tags": own_tags}
    if isinstance(own_tags, dict):  # or else the record's own check names the fault
        own_tags = {name: as_text(value) for name, value in own_tags.items() if value is not None}
        row["tags"] = own_tags | {name: tags[name] for name in tags if name not in own_tags}
    if isinstance(own_scores, list):
        row["external_scores"] = own_scores + scores


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return without_repeats([(plain_name(k), _with_plain_keys(v)) for k, v in value.items()])
    return [_with_plain_keys(one) for one in value] if isinstance(value, list) else value


def _only(field: str, columns: dict[str, Any]) -> Any:
    if len(columns) == 1:
        return next(iter(columns.values()))
    filled = {column: value for column, value in columns.items() if not is_blank(value)}
    first = next(iter((filled or columns).values()))
    if any(value != first for value in filled.values()):
        raise InputError(
            f"{quoted(filled)} could each be the {field}. Choose one: map {field}=COLUMN"
        )
    return first
