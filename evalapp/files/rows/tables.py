"""The rows in sheets of cells: which sheet has them, and where its header is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from evalapp.files.columns.layout import REJECTED_BECAUSE, Roles
from evalapp.files.columns.names import distinct, plain_name
from evalapp.files.formats.cell_text import unguarded
from evalapp.files.formats.cells import CellSheet, sheets_of
from evalapp.files.formats.entries import Entry, Notes, quoted
from evalapp.files.formats.limits import MAX_COLUMNS
from evalapp.files.formats.sheet_keys import KEY
from evalapp.files.rows import own_tables
from evalapp.files.rows.totals import is_totals_label
from labeling.errors import InputError

MAX_ABOVE_HEADER = 50
_TEXTS = ("question", "answer", "contexts", "reference")
SHEET = "sheet"  # the tag that says which of several sheets a row came from
# A sheet that explains the columns may have the same header as the one that holds the rows.
_EXPLAINS = re.compile(
    r"(^|_)(read_?me|legend[ae]?|légende|leyenda|codebook|liesmich|凡例)$"
    # These also name topics, as in "IT Help" and "Release notes".
    r"|^(\d+_|(column|field|data)s?_)?(instructions?|instrucciones|about|notes|help|info|glossary"
    r"|dictionary|template|anleitung|hinweise|erklärung|описание|说明|説明)$"
)


@dataclass
class Table:
    sheet: CellSheet
    header: list[str]
    fit: int  # how many of the question and the answer the header names
    size: int  # the filled cells of the rows in which the header was looked for
    rows: Iterator[tuple[int, list[str]]]


def read(path: Path, encoding: str, wanted: str, roles: Roles, notes: Notes) -> Iterator[Entry]:
    sheets = sheets_of(path, encoding, lambda cells: _fit(roles, cells) == 2)
    if wanted:
        names = [sheet.name for sheet in sheets if sheet.name]
        sheets = [one for one in sheets if one.name.strip().lower() == wanted.strip().lower()]
        if not sheets:
            raise InputError(f"there is no sheet `{wanted}`. It has {quoted(names) or 'none'}.")
    tables = [table for sheet in sheets if (table := _table(sheet, roles))]
    chosen = _with_rows(tables, notes)
    for table in chosen:
        if plain_name(KEY) in map(plain_name, table.header):
            raise InputError(
                "this is a labelling sheet. Import it from the Export page, "
                "or with `evalapp import-labels`."
            )
        entries = _entries(table, roles, notes)
        if own_tables.is_ours(table.header):
            notes.add_for_file(own_tables.LEFT_OUT)
            entries = map(own_tables.restored, entries)
        yield from map(partial(_with_sheet, table), entries) if len(chosen) > 1 else entries


def _with_sheet(table: Table, entry: Entry) -> Entry:
    column = distinct([*entry.given, SHEET])[-1]
    return entry._replace(given=entry.given | {column: table.sheet.name})


def _fit(roles: Roles, cells: list[str]) -> int:
    """Of a row as the header. A title that merely reads "Questions" has no second cell."""
    if sum(map(bool, map(str.strip, cells))) < 2:
        return -1
    names = [cell for cell in cells if len(cell) <= 200]
    return roles.has("question", names) + roles.has("answer", names)


def _table(sheet: CellSheet, roles: Roles) -> Table | None:
    top: list[tuple[int, list[str]]] = []
    for number, cells in islice(sheet.rows, MAX_ABOVE_HEADER):
        top.append((number, cells))
        if _fit(roles, cells) == 2:
            break
    if not top:
        return None
    fits = [(_fit(roles, cells), sum(map(bool, cells))) for _, cells in top]
    # Where no row names a field, the first that is fairly full is where a mapping starts.
    index = max(range(len(top)), key=partial(_rank, fits))
    number, cells = top[index]
    if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
        raise InputError(f"{sheet.place(number)}: a file may have {MAX_COLUMNS:,} columns.")
    names = (cell.strip() or f"Unnamed: {n}" for n, cell in enumerate(cells[:MAX_COLUMNS]))
    size = sum(filled for _, filled in fits)
    return Table(sheet, distinct(names), fits[index][0], size, chain(top[index + 1 :], sheet.rows))


def _rank(fits: list[tuple[int, int]], index: int) -> tuple[int, bool]:
    fit, filled = fits[index]
    return fit, 2 * filled > max(one for _, one in fits)


def _with_rows(tables: list[Table], notes: Notes) -> list[Table]:
    def rank(table: Table) -> tuple[bool, bool, int, bool]:
        is_named_for_rows = not _EXPLAINS.search(plain_name(table.sheet.name))
        return table.fit == 2, is_named_for_rows, table.fit, not table.sheet.hidden

    highest = max(map(rank, tables), default=None)
    best = [table for table in tables if rank(table) == highest]
    if best and best[0].fit < 2:
        best = [max(best, key=lambda table: table.size)]
    names = [table.sheet.name for table in best]
    if len({frozenset(map(plain_name, table.header)) for table in best}) > 1:
        raise InputError(f"{quoted(names)} each hold rows, under other columns. Choose a sheet.")
    if len(names) > 1:
        notes.add_for_file(
            f"The sheets {quoted(names)} were all read, and each row has its sheet as a tag. "
            "To read one, choose it"
        )
    if rest := [table.sheet.name for table in tables if table.sheet.name not in names]:
        notes.add_for_file(f"The rows are on {quoted(names)}. Left out: {quoted(rest)}")
    return best


def _entries(table: Table, roles: Roles, notes: Notes) -> Iterator[Entry]:
    header, fields = table.header, roles.layout(table.header).fields
    texts = [column for name in _TEXTS for column in fields.get(name, ())]
    question = fields.get("question", [None])[0]
    needed = (header.index(one) for name in ("question", "answer") for one in fields.get(name, ()))
    fewest = max(needed, default=0) + 1
    for number, cells in table.rows:
        place = table.sheet.place(number)
        if REJECTED_BECAUSE in header:
            cells = list(map(unguarded, cells))
        given = dict(zip(header, chain(cells, [""] * len(header)), strict=False))
        if question and given[question].strip(" \ufeff") == question and _fit(roles, cells) == 2:
            continue  # the header again, as where two files were joined
        if question and _is_totals([given[column] for column in texts]):
            notes.add(
                "A row with no question, answer or chunks, such as totals, was left out", place
            )
            continue
        fault = ""
        if table.sheet.name:  # a workbook has no separator to miss, and stores no empty cell
            beyond = enumerate(cells[len(header) :], len(header))
            given.update({f"Unnamed: {index}": cell for index, cell in beyond if cell})
        elif any(map(str.strip, cells[len(header) :])) or len(cells) < fewest:
            given.update({f"Unnamed: {n}": cells[n] for n in range(len(header), len(cells))})
            fault = (
                f"the header has {len(header)} cells, and this row {len(cells)}. "
                "A cell with the separator or a line break in it needs quotes"
            )
        elif any(not name.startswith("Unnamed: ") for name in header[len(cells) :]):
            notes.add("A row has fewer cells than the header. The rest were read as empty", place)
        yield Entry(place, given, fault, is_cells=True)


def _is_totals(texts: list[str]) -> bool:
    filled = [text for text in texts if text.strip(" -–")]
    return len(filled) <= 1 and all(map(is_totals_label, filled))
