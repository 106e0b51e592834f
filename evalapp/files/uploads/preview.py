"""The start of a file as it would be stored, and what each of its columns would become."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from evalapp.files import excel, rejects
from evalapp.files.checking import survey
from evalapp.files.columns import Columns
from evalapp.files.entries import Entry, Notes, is_blank
from evalapp.files.layout import Role
from evalapp.files.literals import spelled
from evalapp.files.records import ScoredRow
from evalapp.files.row_file import RowFile
from evalapp.files.values import as_text
from labeling.errors import InputError
from labeling.text.storable import make_storable

READ = 500
SHOWN = 5
MAX_COLUMNS = 200


class Column(NamedTuple):
    name: str
    example: str
    role: str  # a field or a `Role`


@dataclass
class Preview:
    rows: list[ScoredRow] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    good: int = 0
    bad: int = 0

    @property
    def is_whole(self) -> bool:
        return self.good + self.bad < READ


def preview(file: RowFile) -> Preview:
    found = Preview()
    try:
        found.sheets = excel.sheet_names(file.path)
        checked = survey(file, READ)
        found.good, found.bad = checked.rows, len(checked.rejected)
        found.problems = rejects.problems(checked.rejected)
        found.warnings = checked.warnings.sentences(found.good + found.bad)
        checked.columns.warnings = Notes()
        read = list(islice(file.read(checked.columns), READ))
    except InputError as error:
        found.problems = [str(error)]
        return found
    found.rows = [record for _, record in read if record][:SHOWN]
    found.columns = _columns(checked.columns, [entry for entry, _ in read])
    if not read:
        found.problems = ["The file has no rows."]
    return found


def _columns(columns: Columns, entries: list[Entry]) -> list[Column]:
    examples: dict[str, Any] = {}
    for entry in entries:
        for name, value in entry.given.items() if isinstance(entry.given, dict) else ():
            if is_blank(examples.get(name)):
                examples[name] = value
    layout = columns.roles.layout(examples)
    roles = {name: field for field, names in layout.fields.items() for name in names}
    roles.update(dict.fromkeys(layout.left_out, Role.IGNORE))
    return [
        Column(
            make_storable(name),
            "" if is_blank(value) else make_storable(as_text(value)[:200]),
            roles.get(name) or layout.others[name] or _role(columns, name, value, entries[0]),
        )
        for name, value in islice(examples.items(), MAX_COLUMNS)
    ]


def _role(columns: Columns, name: str, example: Any, entry: Entry) -> Role:
    """A value may be left out, or hold several scores, whatever its column is called."""
    role = columns.extras.role_of(name)
    if role == Role.SCORE or is_blank(example):
        return role
    value = spelled(example) if entry.is_cells else example
    try:
        scores, tags = columns.extras.sort({name: value}, {}, entry.is_cells, lambda _: None)
    except InputError:  # a score off the scale, which is among the problems
        return Role.SCORE
    return Role.SCORE if scores else Role.TAG if tags else Role.IGNORE
