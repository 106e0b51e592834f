"""Turns an entry under the file's own column names into a row of the row format.

`layout` says what each column is for, `fields` reads the columns that hold a field of the row, and
`extras` makes scores and tags of the rest. This module runs those steps and joins their results.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from evalapp.files.columns.extras import Extras
from evalapp.files.columns.fields import FieldReader
from evalapp.files.columns.layout import FULL_FIT, REQUIRED_FIELDS, Layout, Roles
from evalapp.files.columns.names import RATING, SURE_NAMES, FieldMapping, plain_name
from evalapp.files.columns.nested_values import is_list_of_results
from evalapp.files.columns.ratings import Ratings
from evalapp.files.formats.entries import MAX_NAMED, Entry, Notes
from evalapp.files.formats.json_values import without_repeats
from evalapp.files.formats.values import LIST_OR_DICT, as_text
from labeling.errors import InputError

FIELD_JOINER = "+"  # joins the fields of a column that holds two, as in "contexts+reference"
# People write these parts of a row by hand, and every key in them is one of the row format's.
# So a key may be spelled freely: `Annotator` is read as `annotator`.
_TYPED_BY_HAND = ("claims", "reference_claims", "row_labels", "human_scores", "external_scores")


class Columns:
    """What is known about the columns of one file. It learns more from each entry that it reads."""

    def __init__(
        self,
        mapping: FieldMapping,
        roles: Mapping[str, str] | None = None,
        chunk_separator: str = "",
    ) -> None:
        self.roles = Roles(_choices_by_column(mapping, roles or {}))
        self.extras = Extras()
        self.ratings: Ratings | None = None  # set once the scale of each column of marks is known
        self.warnings = Notes()
        self._chunk_separator = chunk_separator

    def translate(self, entry: Entry) -> dict[str, Any]:
        """The row, still to be validated. Raises InputError for an entry that cannot be one."""
        values = entry.content
        if not isinstance(values, dict):
            raise InputError('a row must be a JSON object, such as {"question": …, "answer": …}')
        layout = self.roles.layout(values)
        if layout.fit < FULL_FIT:
            _require_fields(layout, values)
        warn = partial(self.warnings.add, place=entry.place)
        row, extra_values = FieldReader(entry, layout, self._chunk_separator, warn).read()
        extra_values = _move_other_tools_scores(row, extra_values)
        for field in _TYPED_BY_HAND:
            if field in row:
                row[field] = _with_plain_keys(row[field])
        if self.ratings:
            marks = {column: values[column] for column in layout.fields.get(RATING, ())}
            _add_ratings(row, self.ratings, marks)
        scores, tags = self.extras.read(extra_values, layout.others, entry, self.warnings)
        _add_tags(row, tags)
        _add_external_scores(row, scores)
        return row

    def cells_by_question(self, entry: Entry) -> dict[str, dict[str, Any]]:
        """The entry's cells in the columns that are mapped to an own question, by its key."""
        if not self.roles.chosen:
            return {}
        return {
            key: {column: entry.content[column] for column in columns}
            for key, columns in self.roles.layout(entry.content).columns_by_question.items()
        }


def _choices_by_column(mapping: FieldMapping, roles: Mapping[str, str]) -> dict[str, list[str]]:
    """Joins the user's columns by field with their roles by column. The roles take precedence."""
    choices: dict[str, list[str]] = {}
    for field, mapped in mapping.items():
        columns = [mapped] if isinstance(mapped, str) else mapped
        for column in columns:
            fields = choices.setdefault(column, [])
            if field not in fields:
                fields.append(field)
    return choices | {column: role.split(FIELD_JOINER) for column, role in roles.items()}


def _require_fields(layout: Layout, values: dict[str, Any]) -> None:
    for field in REQUIRED_FIELDS:
        if field not in layout.fields:
            columns = ", ".join(column[:60] for column in list(values)[:MAX_NAMED])
            raise InputError(
                f"there is no {field}. Name it {', '.join(SURE_NAMES[field])}, "
                f"or map {field}=COLUMN. The row has: {columns}"
            )


def _move_other_tools_scores(row: dict[str, Any], extra_values: dict[str, Any]) -> dict[str, Any]:
    """Moves `scores` from the row to the extra values, unless it is the row format's own list.

    Other tools write `{"faithfulness": 0.5}` or `[{"name": "faithfulness", "score": 0.5}]` there.
    """
    scores = row.get("scores")
    if isinstance(scores, dict):
        del row["scores"]
        return without_repeats([*extra_values.items(), *scores.items()])
    if scores and is_list_of_results(scores) and "definition" not in scores[0]:
        del row["scores"]
        return extra_values | {"scores": scores}
    return extra_values


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_plain_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    plain: dict[str, Any] = {}
    for key, item in value.items():
        name = plain_name(key)
        if isinstance(item, LIST_OR_DICT):
            item = _with_plain_keys(item)
        if name in plain:
            without_repeats([(name, plain[name]), (name, item)])  # It raises if the two differ.
        plain[name] = item
    return plain


# Each of the functions below leaves a value of the wrong type in the row. Validation then names it.


def _add_ratings(row: dict[str, Any], ratings: Ratings, marks: dict[str, Any]) -> None:
    human_scores = row.get("human_scores") or []
    if isinstance(human_scores, list):
        row["human_scores"] = human_scores + ratings.as_human_scores(marks)


def _add_tags(row: dict[str, Any], column_tags: dict[str, str]) -> None:
    """A tag in the row's own `tags` wins over a column of the same name."""
    row_tags = row.get("tags") or {}
    if isinstance(row_tags, str | list):  # `"tags": ["a", "b"]` becomes one tag named `tags`.
        row_tags = {"tags": row_tags}
    if isinstance(row_tags, dict):
        tags = {name: as_text(value) for name, value in row_tags.items() if value is not None}
        for name, value in column_tags.items():
            tags.setdefault(name, value)
        row["tags"] = tags


def _add_external_scores(row: dict[str, Any], column_scores: list[dict[str, Any]]) -> None:
    row_scores = row.get("external_scores") or []
    if isinstance(row_scores, list):
        row["external_scores"] = row_scores + column_scores
