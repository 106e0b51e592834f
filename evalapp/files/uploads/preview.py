"""The start of a file as it would be stored, and what each of its columns would become."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from evalapp.files.apart import call_apart
from evalapp.files.columns.layout import Role
from evalapp.files.columns.mapping import BOTH, Columns
from evalapp.files.formats.entries import Entry, Notes, as_shown, is_blank
from evalapp.files.formats.literals import spelled
from evalapp.files.formats.records import ScoredRow
from evalapp.files.formats.values import as_text
from evalapp.files.formats.workbooks import excel
from evalapp.files.imports import rejects
from evalapp.files.imports.checking import survey
from evalapp.files.rows.row_file import RowFile
from labeling.errors import InputError
from labeling.text.storable import make_storable

READ = 500
SHOWN = 5
MAX_COLUMNS = 200


class Column(NamedTuple):
    name: str
    example: str
    role: str  # a field or a `Role`
    chosen: str  # what its owner said that it is, if anything


@dataclass
class Preview:
    records: list[ScoredRow] = field(default_factory=list)  # all the good rows that were read
    columns: list[Column] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    good: int = 0
    bad: int = 0

    @property
    def rows(self) -> list[ScoredRow]:
        return self.records[:SHOWN]

    @property
    def is_whole(self) -> bool:
        return self.good + self.bad < READ


def preview(file: RowFile, stored_versions: Sequence[str] = ()) -> Preview:
    """`stored_versions` are the RAG versions that the dataset has."""
    try:
        return call_apart(_preview, file, stored_versions)
    except InputError as error:
        return Preview(problems=[str(error)])


def _preview(file: RowFile, stored_versions: Sequence[str]) -> Preview:
    shown = Preview()
    try:
        with suppress(InputError, OSError):  # reading the rows will say it with the file's name
            shown.sheets = excel.sheet_names(file.path)
        checked = survey(file, READ)
        checked.warn_of_respellings(stored_versions)
        shown.good, shown.bad = checked.rows, len(checked.rejected)
        shown.problems = rejects.problems(checked.rejected)
        warnings = checked.warnings.sentences(shown.good + shown.bad)
        shown.warnings = [file.shown(warning) for warning in warnings]
        checked.columns.warnings = Notes()
        read = list(islice(file.read(checked.columns), READ))
    except InputError as error:
        shown.problems = [str(error)]
        shown.columns = _columns_to_mend(file)
        return shown
    shown.records = [record for _, record in read if record]
    shown.columns = _columns(file, checked.columns, [entry for entry, _ in read])
    if not read:
        shown.problems = ["The file has no rows."]
    return shown


def _columns_to_mend(file: RowFile) -> list[Column]:
    """A choice can spoil the whole file, as a rating from 1 to 10 does, and must stay on show."""
    columns = file.columns()
    entries: list[Entry] = []
    with suppress(InputError, OSError):  # an import that has just ended deletes the file
        entries.extend(islice(file.entries(columns, Notes()), SHOWN))
    return _columns(file, columns, entries)


def _columns(file: RowFile, columns: Columns, entries: list[Entry]) -> list[Column]:
    examples: dict[str, Any] = {}
    for entry in entries:
        for name, value in entry.given.items() if isinstance(entry.given, dict) else ():
            if is_blank(examples.get(name)):
                examples[name] = value
    layout = columns.roles.layout(examples)
    chosen = columns.roles.chosen_of(list(examples))
    roles = {name: field for field, names in layout.fields.items() for name in names}
    roles.update(dict.fromkeys(layout.left_out, Role.IGNORE))
    return [
        Column(
            name=make_storable(name),
            example="" if is_blank(value) else file.shown(as_text(as_shown(value)))[:200],
            role=roles.get(name) or layout.others[name] or _role(columns, name, value, entries[0]),
            chosen=BOTH.join(sorted(chosen.get(name, ()))),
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
        scores, tags = columns.extras.sort({name: value}, {}, entry, Notes())
    except InputError:  # a score off the scale, which is among the problems
        return Role.SCORE
    return Role.SCORE if scores else Role.TAG if tags else Role.IGNORE
