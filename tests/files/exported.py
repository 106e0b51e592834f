import io
import tempfile
from pathlib import Path

import openpyxl

from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options, Selection
from evalapp.files.imports.importing import import_file
from evalapp.files.rows.row_file import RowFile


def export(dataset, name="jsonl", version=None, **options):
    if version:
        options["filters"] = options.get("filters", {}) | {"rag_version": version}
    FORMATS[name].write(Selection(dataset, Options(**options)), out := io.BytesIO())
    return out.getvalue()


def tables_of(data):
    """The workbook, and each sheet's lines by its header."""
    book, tables = openpyxl.load_workbook(io.BytesIO(data)), {}
    for sheet in book:
        header, *lines = sheet.values
        tables[sheet.title] = [dict(zip(header, line, strict=True)) for line in lines]
    return book, tables


def imported(data, file_name, dataset):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, file_name)).write_bytes(data)
        return import_file(RowFile(path, file_name), dataset)
