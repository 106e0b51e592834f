"""What each column is for, going by its name and by what the file's owner has chosen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from evalapp.files.columns import names
from evalapp.files.columns.names import (
    FIELD_BY_LAST_RESORT,
    FIELD_BY_LESSER_NAME,
    FIELD_BY_NAME,
    known_name,
    plain_name,
)
from evalapp.files.columns.paths import field_at
from evalapp.files.formats.records import ScoredRow

# The columns that a file of rejected rows adds. Once mended, it imports like the file it came from.
REJECTED_AT, REJECTED_BECAUSE = "rejected_at", "rejected_because"


class Role(StrEnum):
    """What a column can be, other than a field of the row."""

    SCORE = "score"
    TAG = "tag"
    IGNORE = "ignore"


@dataclass
class Layout:
    fields: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Columns with a lesser name for a field that another column holds.
    rivals: dict[str, str] = field(default_factory=dict)
    guessed: set[str] = field(default_factory=set)  # columns that hold a field by a lesser name
    last_resorts: set[str] = field(default_factory=set)  # those with the least sure names
    spread: bool = False  # the chunks are in several columns, and not in one of several
    others: dict[str, Role | None] = field(default_factory=dict)

    @property
    def left_out(self) -> list[str]:
        return [column for column in self.rivals if known_name(column) == "context"]


class Roles:
    def __init__(self, chosen: dict[str, list[str]]) -> None:
        self.chosen = chosen  # fields, or one `Role`, by column
        self.taken = {role for roles in chosen.values() for role in roles}
        self.unseen = {column: " and ".join(roles) for column, roles in chosen.items()}
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def has(self, field: str, columns: Iterable[str]) -> bool:
        return field in self.layout(columns).fields

    def layout(self, columns: Iterable[str]) -> Layout:
        if (key := tuple(columns)) not in self._layouts:
            if len(self._layouts) > 1000:  # rows need not have the same keys
                self._layouts.clear()
            self._layouts[key] = self._lay_out(key)
        return self._layouts[key]

    def _lay_out(self, columns: tuple[str, ...]) -> Layout:
        layout, chosen = Layout(), self.chosen_of(columns)
        taken = self.taken
        lesser: dict[str, list[str]] = defaultdict(list)
        chunks: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for column in columns:
            name = known_name(column)
            own = FIELD_BY_NAME.get(name) or (name if name in ScoredRow.model_fields else None)
            if column in chosen:
                _assign(layout, column, chosen[column])
            elif name in (REJECTED_AT, REJECTED_BECAUSE):
                layout.others[column] = Role.IGNORE
            elif own and own not in taken:
                layout.fields[own].append(column)
            else:
                layout.others[column] = None
                if name in FIELD_BY_LESSER_NAME:
                    lesser[FIELD_BY_LESSER_NAME[name]].append(column)
                elif (part := names.numbered(column)) and names.is_chunk_name(part[0]):
                    chunks[part[0]].append((part[1], column))
        layout.spread = "contexts" in taken and len(layout.fields.get("contexts", ())) > 1
        if len(chunks) == 1 and not ({"contexts"} & {*taken, *layout.fields, *lesser}):
            lesser["contexts"] = [column for _, column in sorted(*chunks.values())]
            layout.spread = True
        elif "contexts" not in taken:
            layout.rivals = {min(group)[1]: "contexts" for group in chunks.values()}
        _fall_back(layout, {name: one for name, one in lesser.items() if name not in taken})
        _take_paths(layout, _undecided(layout), taken)
        _take_last_resorts(layout, _undecided(layout), taken)
        return layout

    def chosen_of(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """By the file's own spelling. `hit_*` stands for `hit_1`, `hit_2` and so on."""
        by_column: dict[str, list[str]] = {}
        for wanted, roles in self.chosen.items():
            name = plain_name(wanted)
            if wanted in columns:
                meant = [wanted]
            elif wanted.endswith("*"):
                meant = [one for one in columns if (names.numbered(one) or [None])[0] == name]
            else:
                meant = [one for one in columns if plain_name(one) == name]
            if meant:
                self.unseen.pop(wanted, None)
            by_column.update(dict.fromkeys(meant, roles))
        return by_column


def _assign(layout: Layout, column: str, roles: list[str]) -> None:
    for role in roles:
        if role in list(Role):
            layout.others[column] = Role(role)
        else:
            layout.fields[role].append(column)


def _take_paths(layout: Layout, columns: list[str], taken: set[str]) -> None:
    """Such as `inputs.question`."""
    held = set(layout.fields)
    for column in columns:
        name = field_at(column)
        if name is None or name in taken:
            continue
        if name in held:
            layout.rivals[column] = name
        else:
            _guess(layout, column, name)


def _take_last_resorts(layout: Layout, columns: list[str], taken: set[str]) -> None:
    """Such as `knowledge`. Of two for one field, the one that `names` lists first is surer."""
    held = taken | layout.fields.keys()
    order = list(FIELD_BY_LAST_RESORT)
    named = [column for column in columns if known_name(column) in FIELD_BY_LAST_RESORT]
    for column in sorted(named, key=lambda column: order.index(known_name(column))):
        name = FIELD_BY_LAST_RESORT[known_name(column)]
        if name in held:
            continue
        if name in layout.fields:
            layout.rivals[column] = name
        else:
            _guess(layout, column, name)
            layout.last_resorts.add(column)


def _guess(layout: Layout, column: str, name: str) -> None:
    layout.fields[name].append(column)
    layout.guessed.add(column)
    del layout.others[column]


def _undecided(layout: Layout) -> list[str]:
    others = (column for column, role in layout.others.items() if role is None)
    return [column for column in others if column not in layout.rivals]


def _fall_back(layout: Layout, lesser: dict[str, list[str]]) -> None:
    is_deepevals = "actual_output" in map(known_name, layout.fields.get("answer", ()))
    for name, columns in lesser.items():
        plain = [column for column in columns if known_name(column) == "context"]
        is_taken = name in layout.fields
        for column in columns:
            # In DeepEval, `context` is the ideal text and not what was retrieved.
            is_outranked = column in plain if is_deepevals else plain and column not in plain
            if is_taken or is_outranked:
                layout.rivals[column] = name
            else:
                _guess(layout, column, name)
