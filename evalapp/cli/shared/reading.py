"""The flags that say how a file of rows is to be read."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from evalapp.files.columns.layout import Role
from evalapp.files.columns.names import MAPPABLE, parse_mapping
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.rows.row_file import RowFile

_ROLES = {
    Role.SCORE: "read this column as an external score",
    Role.TAG: "read this column as a tag",
    Role.IGNORE: "leave this column out",
}


def add_reading_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("reading a file").add_argument
    about = f"say which column holds a field: {', '.join(MAPPABLE)}, or an own question's key"
    flag("--map", action="append", default=[], metavar="FIELD=COLUMN", help=about)
    for role, about in _ROLES.items():
        flag(f"--{role}", action="append", default=[], metavar="COLUMN", help=about)
    flag("--encoding", default=UTF_8, help="of a text file, such as cp1252")
    flag("--sheet", default="", help="of a workbook, or one of a JSON file's lists")
    about = r"what joins the chunks in one text, such as '|' or '\n\n'; or none"
    flag("--chunk-separator", default="", metavar="TEXT", help=about)


def row_file(
    path: Path,
    options: Namespace,
    rag_version: str | None = None,
    question_keys: Iterable[str] = (),
) -> RowFile:
    return RowFile(
        path,
        path.name,
        parse_mapping(options.map, question_keys),
        rag_version,
        roles={column: role for role in Role for column in getattr(options, role)},
        encoding=options.encoding,
        sheet=options.sheet,
        chunk_separator=options.chunk_separator,
    )
