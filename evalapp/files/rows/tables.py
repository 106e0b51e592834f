"""Finds the rows in a CSV, a TSV or a workbook: which sheets have them, and where the header is.

A header's "fit" is how many of the question and the answer it names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

from evalapp.files.columns.layout import FULL_FIT, REJECTED_BECAUSE, REQUIRED_FIELDS, Roles
from evalapp.files.columns.names import make_distinct, plain_name
from evalapp.files.formats.cell_text import without_formula_guard
from evalapp.files.formats.cells import CellSheet, sheets_of
from evalapp.files.formats.entries import Entry, Notes, NumberedRows, quote_names
from evalapp.files.formats.limits import MAX_COLUMNS
from evalapp.files.formats.sheet_keys import KEY
from evalapp.files.rows import own_tables
from evalapp.files.rows.totals import is_totals_row
from labeling.errors import InputError

_MAX_ROWS_TO_HEADER = 50
_MAX_COLUMN_NAME = 200  # characters
_UNNAMED = "Unnamed: "  # With its index, this names a column that has no heading, as in pandas.
_TEXT_FIELDS = ("question", "answer", "contexts", "reference")
_SHEET_TAG = "sheet"  # the tag that says which of several sheets a row came from
# A sheet that explains the columns may have the same header as the one that holds the rows.
_EXPLAINING_SHEET = re.compile(
    r"(^|_)(read_?me|legend[ae]?|légende|leyenda|codebook|liesmich|凡例)$"
    # These also name topics, as in "IT Help" and "Release notes".
    r"|^(\d+_|(column|field|data)s?_)?(instructions?|instrucciones|about|notes|help|info|glossary"
    r"|dictionary|template|anleitung|hinweise|erklärung|описание|说明|説明)$"
)


@dataclass
class _Table:
    sheet: CellSheet
    header: list[str]
    fit: int
    filled_cells: int  # of the rows in which the header was looked for
    rows: NumberedRows  # those below the header


def read(
    path: Path, encoding: str, chosen_sheet: str, roles: Roles, notes: Notes
) -> Iterator[Entry]:
    """Without a `chosen_sheet`, the sheets with the best headers are read."""
    sheets = sheets_of(path, encoding, is_header=lambda cells: _fit(cells, roles) == FULL_FIT)
    if chosen_sheet:
        sheets = _sheets_named(chosen_sheet, sheets)
    tables = [table for sheet in sheets if (table := _find_table(sheet, roles))]
    best_tables = _best_tables(tables, notes)
    for table in best_tables:
        if plain_name(KEY) in map(plain_name, table.header):
            raise InputError(
                "this is a labelling sheet. Import it from the Export page, "
                "or with `evalapp import-labels`."
            )
        entries = _read_entries(table, roles, notes)
        if own_tables.is_exported_header(table.header):
            for warning in own_tables.warnings_about(table.header):
                notes.add_for_file(warning)
            entries = map(own_tables.restore_texts, entries)
        for entry in entries:
            yield _with_sheet_tag(entry, table.sheet) if len(best_tables) > 1 else entry


def _sheets_named(name: str, sheets: list[CellSheet]) -> list[CellSheet]:
    matching = [sheet for sheet in sheets if sheet.name.strip().lower() == name.strip().lower()]
    if not matching:
        names = quote_names(sheet.name for sheet in sheets if sheet.name)
        raise InputError(f"there is no sheet `{name}`. It has {names or 'none'}.")
    return matching


def _with_sheet_tag(entry: Entry, sheet: CellSheet) -> Entry:
    column = make_distinct([*entry.content, _SHEET_TAG])[-1]
    return entry._replace(content=entry.content | {column: sheet.name})


def _fit(cells: list[str], roles: Roles) -> int:
    """The fit of a row as the header. A lone cell has -1, since "Questions" may be a title."""
    if sum(1 for cell in cells if cell.strip()) < 2:
        return -1
    return roles.fit(cell for cell in cells if len(cell) <= _MAX_COLUMN_NAME)


def _find_table(sheet: CellSheet, roles: Roles) -> _Table | None:
    """Looks for the header among the first rows, since a title may be above it."""
    top_rows, fits, filled_counts = [], [], []
    for number, cells in islice(sheet.rows, _MAX_ROWS_TO_HEADER):
        top_rows.append((number, cells))
        fits.append(_fit(cells, roles))
        filled_counts.append(sum(map(bool, cells)))
        if fits[-1] == FULL_FIT:
            break
    if not top_rows:
        return None
    # Of the rows that fit equally well, the first that is fairly full is the header.
    half_full = max(filled_counts) / 2
    ranks = [(fit, filled > half_full) for fit, filled in zip(fits, filled_counts, strict=True)]
    header_index = ranks.index(max(ranks))
    number, cells = top_rows[header_index]
    if any(cells[MAX_COLUMNS:]):
        raise InputError(f"{sheet.place(number)}: a file may have {MAX_COLUMNS:,} columns.")
    names = (cell.strip() or f"{_UNNAMED}{index}" for index, cell in enumerate(cells[:MAX_COLUMNS]))
    return _Table(
        sheet=sheet,
        header=make_distinct(names),
        fit=fits[header_index],
        filled_cells=sum(filled_counts),
        rows=chain(top_rows[header_index + 1 :], sheet.rows),
    )


def _best_tables(tables: list[_Table], notes: Notes) -> list[_Table]:
    """Several tables are read only if they have the same columns and a full fit."""

    def rank(table: _Table) -> tuple[bool, bool, int, bool]:
        is_named_for_rows = not _EXPLAINING_SHEET.search(plain_name(table.sheet.name))
        return table.fit == FULL_FIT, is_named_for_rows, table.fit, not table.sheet.hidden

    highest_rank = max(map(rank, tables), default=None)
    best = [table for table in tables if rank(table) == highest_rank]
    if best and best[0].fit < FULL_FIT:
        best = [max(best, key=lambda table: table.filled_cells)]
    names = [table.sheet.name for table in best]
    shown_names = quote_names(names)
    distinct_headers = {frozenset(map(plain_name, table.header)) for table in best}
    if len(distinct_headers) > 1:
        raise InputError(f"{shown_names} each hold rows, under other columns. Choose a sheet.")
    if len(best) > 1:
        notes.add_for_file(
            f"The sheets {shown_names} were all read, and each row has its sheet as a tag. "
            "To read one, choose it"
        )
    if left_out := [table.sheet.name for table in tables if table.sheet.name not in names]:
        notes.add_for_file(f"The rows are on {shown_names}. Left out: {quote_names(left_out)}")
    return best


def _read_entries(table: _Table, roles: Roles, notes: Notes) -> Iterator[Entry]:
    header = table.header
    fields = roles.layout(header).fields
    text_columns = [column for field in _TEXT_FIELDS for column in fields.get(field, ())]
    required_columns = [column for field in REQUIRED_FIELDS for column in fields.get(field, ())]
    fewest_cells = max(map(header.index, required_columns), default=0) + 1
    question_column = fields["question"][0] if "question" in fields else None
    for number, cells in table.rows:
        place = table.sheet.place(number)
        if REJECTED_BECAUSE in header:  # evalapp guards the cells of a file of rejected rows.
            cells = list(map(without_formula_guard, cells))
        values = dict(zip(header, chain(cells, repeat("")), strict=False))
        if question_column:
            repeats_heading = values[question_column].strip(" \ufeff") == question_column
            if repeats_heading and _fit(cells, roles) == FULL_FIT:
                continue  # The header comes again where two files were joined.
            if is_totals_row([values[column] for column in text_columns]):
                notes.add(
                    "A row with no question, answer or chunks, such as totals, was left out", place
                )
                continue
        surplus = list(enumerate(cells[len(header) :], len(header)))
        fault = ""
        if table.sheet.name:  # A workbook has no separator to miss, and stores no empty cell.
            values.update({f"{_UNNAMED}{index}": cell for index, cell in surplus if cell})
        elif any(cell.strip() for _, cell in surplus) or len(cells) < fewest_cells:
            values.update({f"{_UNNAMED}{index}": cell for index, cell in surplus})
            fault = (
                f"the header has {len(header)} cells, and this row {len(cells)}. "
                "A cell with the separator or a line break in it needs quotes"
            )
        elif any(not name.startswith(_UNNAMED) for name in header[len(cells) :]):
            notes.add("A row has fewer cells than the header. The rest were read as empty", place)
        yield Entry(place, values, fault, is_cells=True)
