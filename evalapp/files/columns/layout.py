"""Decides from the names of a row's columns, and the user's choices, what each column is for.

A field such as the answer goes to the first of these that the row has:

1. a column that the user chose for it,
2. a column with a sure name, such as `response`,
3. a column with a lesser name, such as `model_output`,
4. a path into an object, such as `outputs.answer`,
5. a column whose name is a last resort, such as `assistant`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property

from evalapp.files.columns.names import (
    EXPECTED_CALLS,
    FIELD_BY_LAST_RESORT,
    FIELD_BY_LESSER_NAME,
    FIELD_BY_SURE_NAME,
    LABELS,
    MADE_CALLS,
    RATING,
    is_chunk_name,
    known_name,
    plain_name,
    stem_and_number,
)
from evalapp.files.columns.paths import field_at
from evalapp.files.formats.records import ScoredRow

# A file of rejected rows has these columns added. They are ignored, so that the mended file
# imports like the file that it came from.
REJECTED_AT, REJECTED_BECAUSE = "rejected_at", "rejected_because"
REQUIRED_FIELDS = ("question", "answer")
FULL_FIT = len(REQUIRED_FIELDS)
_TEXT_FIELDS = ("id", "question", "answer", "reference", "rag_version")
_MAX_CACHED_LAYOUTS = 1000  # Every row of a JSON file may have different keys.


class Role(StrEnum):
    """What a column can be, other than a field of the row."""

    SCORE = "score"
    TAG = "tag"
    IGNORE = "ignore"


class Layout:
    """What each column is for, in the rows that have one particular list of columns.

    Every row asks for the cached properties. They are read only once the layout is complete.
    """

    def __init__(self) -> None:
        self.fields: dict[str, list[str]] = defaultdict(list)  # the columns of each field
        # The columns that hold no field. The role is None where the values have to decide it.
        self.others: dict[str, Role | None] = {}
        # Some of `others` are named like a field that a surer column holds. This gives that field.
        self.rivals: dict[str, str] = {}
        self.guessed: set[str] = set()  # the columns that got their field by step 3, 4 or 5
        self.last_resorts: set[str] = set()  # the columns that got their field by step 5
        self.has_column_per_chunk = False  # as with `context_1`, `context_2` and `context_3`

    @cached_property
    def fit(self) -> int:
        """How many of the question and the answer the columns hold: 0, 1 or `FULL_FIT`."""
        return len(self.fields.keys() & REQUIRED_FIELDS)

    @cached_property
    def row_fields(self) -> dict[str, list[str]]:
        """The fields without those for what people said, which `ratings` and `verdicts` read."""
        return {
            field: columns
            for field, columns in self.fields.items()
            if field != RATING and not field.startswith(LABELS)
        }

    @cached_property
    def lone_texts(self) -> set[str]:
        """The fields for a text that have one column, which is more than a last resort."""
        return {
            field
            for field, columns in self.fields.items()
            if field in _TEXT_FIELDS and len(columns) == 1 and columns[0] not in self.last_resorts
        }

    @cached_property
    def columns_by_question(self) -> dict[str, list[str]]:
        """The columns that are mapped to an own question, by its key."""
        return {
            field.removeprefix(LABELS): columns
            for field, columns in self.fields.items()
            if field.startswith(LABELS)
        }

    @cached_property
    def tool_columns(self) -> list[str]:
        """The columns that may list the calls that were made or expected."""
        names = (*MADE_CALLS, *EXPECTED_CALLS)
        named = [column for column in self.undecided_columns() if plain_name(column) in names]
        return [*self.fields.get("expected_tools", ()), *named]

    @property
    def left_out(self) -> list[str]:
        """A `context` beside the retrieved chunks is the ideal text, and is not kept as a tag."""
        return [column for column in self.rivals if known_name(column) == "context"]

    def undecided_columns(self) -> list[str]:
        without_role = (column for column, role in self.others.items() if role is None)
        return [column for column in without_role if column not in self.rivals]

    def guess(self, column: str, field: str) -> None:
        self.fields[field].append(column)
        self.guessed.add(column)
        del self.others[column]


class Roles:
    """The user's choices for the columns of one file, and the layouts that follow from them."""

    def __init__(self, chosen: dict[str, list[str]]) -> None:
        self.chosen = chosen  # by column, its fields or its one `Role`
        # No column gets one of these fields by its name, since the user chose a column for it.
        self.mapped_fields = {role for roles in chosen.values() for role in roles}
        # The chosen columns that no row has had so far, which the user has probably mistyped.
        self.unseen = {column: " and ".join(roles) for column, roles in chosen.items()}
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def layout(self, columns: Iterable[str]) -> Layout:
        key = tuple(columns)
        layout = self._layouts.get(key)
        if layout is None:
            if len(self._layouts) > _MAX_CACHED_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = _lay_out(key, self.chosen_of(key), self.mapped_fields)
        return layout

    def has_field(self, field: str, columns: Iterable[str]) -> bool:
        return field in self.layout(columns).fields

    def fit(self, columns: Iterable[str]) -> int:
        return self.layout(columns).fit

    def chosen_of(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """The user's choices for these columns, under the file's own spelling of each."""
        roles_by_column: dict[str, list[str]] = {}
        for typed_name, roles in self.chosen.items():
            for column in _columns_meant_by(typed_name, columns):
                roles_by_column[column] = roles
                self.unseen.pop(typed_name, None)
        return roles_by_column


def _columns_meant_by(typed_name: str, columns: Sequence[str]) -> list[str]:
    """`bot reply` also finds `Bot_Reply`, and `hit_*` stands for `hit_1`, `hit_2` and so on."""
    if typed_name in columns:
        return [typed_name]
    name = plain_name(typed_name)
    if not typed_name.endswith("*"):
        return [column for column in columns if plain_name(column) == name]
    numbered = ((column, stem_and_number(column)) for column in columns)
    return [column for column, parts in numbered if parts and parts[0] == name]


def _lay_out(
    columns: Sequence[str], chosen: dict[str, list[str]], mapped_fields: set[str]
) -> Layout:
    layout = Layout()
    for column in columns:
        name = known_name(column)
        field = _field_with_sure_name(name)
        if column in chosen:
            _take_choice(layout, column, chosen[column])
        elif name in (REJECTED_AT, REJECTED_BECAUSE):
            layout.others[column] = Role.IGNORE
        elif field and field not in mapped_fields:
            layout.fields[field].append(column)
        else:
            layout.others[column] = None
    if "contexts" in mapped_fields:
        layout.has_column_per_chunk = len(layout.fields.get("contexts", ())) > 1
    _take_lesser_names(layout, mapped_fields)
    _take_paths(layout, mapped_fields)
    _take_last_resorts(layout, mapped_fields)
    return layout


def _field_with_sure_name(name: str) -> str | None:
    """Every key of the row format, such as `claims` or `tags`, is the sure name of its field."""
    if name in FIELD_BY_SURE_NAME:
        return FIELD_BY_SURE_NAME[name]
    return name if name in ScoredRow.model_fields else None


def _take_choice(layout: Layout, column: str, roles: list[str]) -> None:
    for role in roles:
        if role in list(Role):
            layout.others[column] = Role(role)
        else:
            layout.fields[role].append(column)


def _take_lesser_names(layout: Layout, mapped_fields: set[str]) -> None:
    """Takes columns such as `model_output`, and a series such as `context_1` and `context_2`."""
    candidates: dict[str, list[str]] = defaultdict(list)  # columns, by field
    for column in layout.undecided_columns():
        field = FIELD_BY_LESSER_NAME.get(known_name(column))
        if field and field not in mapped_fields:
            candidates[field].append(column)
    if "contexts" not in mapped_fields:
        all_series = _series_of_chunks(layout.undecided_columns())
        has_other_chunks = "contexts" in layout.fields or "contexts" in candidates
        if len(all_series) == 1 and not has_other_chunks:
            candidates["contexts"] = all_series[0]
            layout.has_column_per_chunk = True
        else:
            layout.rivals.update({series[0]: "contexts" for series in all_series})
    is_from_deepeval = "actual_output" in map(known_name, layout.fields.get("answer", ()))
    for field, columns in candidates.items():
        winners = [] if field in layout.fields else _choose_winners(columns, is_from_deepeval)
        for column in columns:
            if column in winners:
                layout.guess(column, field)
            else:
                layout.rivals[column] = field


def _series_of_chunks(columns: list[str]) -> list[list[str]]:
    """`chunk_2, chunk_1, doc_1` gives `[chunk_1, chunk_2]` and `[doc_1]`."""
    numbered_by_stem: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for column in columns:
        parts = stem_and_number(column)
        # A header's second `context` is named `context (2)`, which is no part of a series.
        if parts and known_name(column) not in FIELD_BY_LESSER_NAME:
            stem, number = parts
            if is_chunk_name(stem):
                numbered_by_stem[stem].append((number, column))
    return [[column for _, column in sorted(series)] for series in numbered_by_stem.values()]


def _choose_winners(columns: list[str], is_from_deepeval: bool) -> list[str]:
    """`context` beats a name such as `documents`. In DeepEval it is the ideal text, and loses."""
    named_context = [column for column in columns if known_name(column) == "context"]
    if is_from_deepeval:
        return [column for column in columns if column not in named_context]
    return named_context or columns


def _take_paths(layout: Layout, mapped_fields: set[str]) -> None:
    """Takes columns such as `inputs.question`."""
    held_by_surer_columns = set(layout.fields)
    for column in layout.undecided_columns():
        field = field_at(column)
        if field is None or field in mapped_fields:
            continue
        if field in held_by_surer_columns:
            layout.rivals[column] = field
        else:
            layout.guess(column, field)


def _take_last_resorts(layout: Layout, mapped_fields: set[str]) -> None:
    """Takes columns such as `knowledge`. Of two for one field, the name listed first wins."""
    held_by_surer_columns = mapped_fields | layout.fields.keys()
    names = list(FIELD_BY_LAST_RESORT)
    undecided = layout.undecided_columns()
    columns = [column for column in undecided if known_name(column) in FIELD_BY_LAST_RESORT]
    for column in sorted(columns, key=lambda column: names.index(known_name(column))):
        field = FIELD_BY_LAST_RESORT[known_name(column)]
        if field in held_by_surer_columns:
            continue
        if field in layout.fields:
            layout.rivals[column] = field
        else:
            layout.guess(column, field)
            layout.last_resorts.add(column)
