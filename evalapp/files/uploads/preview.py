"""The start of a file as it would be stored, and what each of its columns would become."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from evalapp.files.apart import call_apart
from evalapp.files.columns.layout import Role
from evalapp.files.columns.mapping import FIELD_JOINER, Columns
from evalapp.files.formats.entries import Entry, Notes, as_shown, is_blank
from evalapp.files.formats.literals import parse_printed
from evalapp.files.formats.records import ScoredRow
from evalapp.files.formats.values import as_text
from evalapp.files.formats.workbooks import excel
from evalapp.files.imports import rejects
from evalapp.files.imports.checking import survey
from evalapp.files.rows.row_file import RowFile
from labeling.errors import InputError
from labeling.text.storable import make_storable

_ROWS_READ = 500
_ROWS_SHOWN = 5
_MAX_COLUMNS = 200
_MAX_EXAMPLE = 200  # characters


class Column(NamedTuple):
    name: str
    example: str
    role: str  # a field or a `Role`
    chosen: str  # the role that the upload's owner chose, if any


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
        return self.records[:_ROWS_SHOWN]

    @property
    def is_whole(self) -> bool:
        """Whether the preview has read to the end of the file."""
        return self.good + self.bad < _ROWS_READ


def preview(file: RowFile, stored_versions: Sequence[str] = ()) -> Preview:
    """`stored_versions` are the RAG versions that the dataset has."""
    try:
        return call_apart(_preview, file, stored_versions)
    except InputError as error:
        return Preview(problems=[str(error)])


def _preview(file: RowFile, stored_versions: Sequence[str]) -> Preview:
    result = Preview()
    try:
        with suppress(InputError, OSError):  # The survey raises the same, with the file's name.
            result.sheets = excel.sheet_names(file.path)
        checked = survey(file, _ROWS_READ)
        checked.warn_of_respellings(stored_versions)
        result.good, result.bad = checked.rows, len(checked.rejected)
        result.problems = rejects.describe_problems(checked.rejected)
        warnings = checked.warnings.sentences(result.good + result.bad)
        result.warnings = [file.make_safe(warning) for warning in warnings]
        # The rows are read again, since only the survey has shown which columns hold scores.
        checked.columns.warnings = Notes()
        rows = list(islice(file.read(checked.columns), _ROWS_READ))
    except InputError as error:
        result.problems = [str(error)]
        result.columns = _columns_of_refused_file(file)
        return result
    result.records = [record for _, record in rows if record]
    result.columns = _describe_columns(file, checked.columns, [entry for entry, _ in rows])
    if not rows:
        result.problems = ["The file has no rows."]
    return result


def _columns_of_refused_file(file: RowFile) -> list[Column]:
    """One column's role can make the whole file fail, so the owner must be able to change it."""
    columns = file.new_columns()
    entries: list[Entry] = []
    with suppress(InputError, OSError):  # An import that has just ended deletes the file.
        entries.extend(islice(file.entries(columns, Notes()), _ROWS_SHOWN))
    return _describe_columns(file, columns, entries)


def _describe_columns(file: RowFile, columns: Columns, entries: list[Entry]) -> list[Column]:
    examples = _first_values(entries)
    layout = columns.roles.layout(examples)
    chosen = columns.roles.chosen_of(list(examples))
    roles = {name: field for field, names in layout.fields.items() for name in names}
    roles.update(dict.fromkeys(layout.left_out, Role.IGNORE))
    described = []
    for name, value in islice(examples.items(), _MAX_COLUMNS):
        role = roles.get(name) or layout.others[name]
        column = Column(
            name=make_storable(name),
            example=""
            if is_blank(value)
            else file.make_safe(as_text(as_shown(value)))[:_MAX_EXAMPLE],
            role=role or _role_of_extra_column(columns, name, value, entries[0]),
            chosen=FIELD_JOINER.join(sorted(chosen.get(name, ()))),
        )
        described.append(column)
    return described


def _first_values(entries: list[Entry]) -> dict[str, Any]:
    """The first value of each column that is not blank, or else a blank one."""
    values: dict[str, Any] = {}
    for entry in entries:
        if isinstance(entry.content, dict):
            for name, value in entry.content.items():
                if is_blank(values.get(name)):
                    values[name] = value
    return values


def _role_of_extra_column(columns: Columns, name: str, example: Any, entry: Entry) -> Role:
    """Tries the example, since a value may hold scores or be left out, whatever its column."""
    role = columns.extras.role_of(name)
    if role == Role.SCORE or is_blank(example):
        return role
    value = parse_printed(example) if entry.is_cells else example
    try:
        scores, tags = columns.extras.read({name: value}, {}, entry, Notes())
    except InputError:  # The score is off the scale, and the preview lists that as a problem.
        return Role.SCORE
    if scores:
        return Role.SCORE
    return Role.TAG if tags else Role.IGNORE
