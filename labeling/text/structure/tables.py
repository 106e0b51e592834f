"""Gives each cell of a table the headers of its row and its column."""

from collections.abc import Iterator
from typing import NamedTuple

from labeling.text.markdown.nodes import Node
from labeling.text.structure.statements import Statement, as_one_statement

_LONGEST_HEADER = 160  # characters


class Cell(NamedTuple):
    statement: Statement
    headers: tuple[str, ...] = ()
    is_header: bool = False  # Other cells carry its text, so it needs no claim of its own.


def cells_of(table: Node) -> Iterator[Cell]:
    """The cells that are not blank, in the order of the text."""
    header, *rows = [[as_one_statement(cell) for cell in row.children] for row in table.children]
    columns = {place: cell.text for place, cell in enumerate(header) if cell}
    for title in filter(None, header):
        yield Cell(title, is_header=bool(rows) and _is_carried_whole(title))
    naming_columns = 2 if len(header) > 2 and _starts_with_a_count(rows) else 1
    row_names: list[str] = []
    for row in rows:
        names = [cell.text for cell in row[:naming_columns] if cell]
        row_names = names or row_names  # A blank first cell continues the row above.
        has_values = any(cell and cell.text for cell in row[naming_columns:])
        for place, cell in enumerate(row):
            column = columns.get(place, "")
            if cell and place < naming_columns:
                yield Cell(cell, _headers(column), has_values and _is_carried_whole(cell))
            elif cell:
                yield Cell(cell, _headers(*row_names, column))


def _starts_with_a_count(rows: list[list[Statement | None]]) -> bool:
    """After a column of 1, 2 and 3, it is the second column that names the rows."""
    firsts = [row[0].text.rstrip(".") if row[0] else "" for row in rows]
    return len(rows) > 1 and firsts == [str(number + 1) for number in range(len(rows))]


def _is_carried_whole(header: Statement) -> bool:
    return len(header.text) <= _LONGEST_HEADER


def _headers(*texts: str) -> tuple[str, ...]:
    """A longer text is a statement rather than a name, and is a claim of its own."""
    return tuple(text for text in texts if 0 < len(text) <= _LONGEST_HEADER)
