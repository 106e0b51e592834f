"""Files for the readers' tests, and what they read as."""

import csv
import io

from openpyxl import Workbook

from evalapp.files.imports.checking import check
from evalapp.files.rows.row_file import RowFile

ROWS = [
    {
        "question": 'When does the "Tern" ferry leave; and from where?',
        "contexts": ['Mon | Wed, 08:15.\nThe pier\'s sign says "cash".', "C:\\tickets cost 12 €."],
        "answer": "At 08:15,\nfrom the north pier.",
        "reference": "At 08:15.",
    },
    {"question": "Когда?", "contexts": ["Во вторник."], "answer": "42", "reference": None},
]
HEADER = list(ROWS[0])
CELLS = [[row["question"], repr(row["contexts"]), row["answer"], row["reference"]] for row in ROWS]


class Read:
    def __init__(self, path, **options):
        file = RowFile(path, path.name, **options)
        checked = check(file)
        self.warnings = checked.warnings.sentences(checked.rows)
        self.records = list(file.records(checked.columns))
        self.rows = [
            record.model_dump(include=set(HEADER)) | {"reference": record.reference or None}
            for record in self.records
        ]
        self.chunks = [record.contexts for record in self.records]
        self.tags = [record.tags for record in self.records]
        self.scores = [
            {score.name: score.value for score in record.external_scores} for record in self.records
        ]


def csv_text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def written(folder, content, name="rows.csv"):
    """Of text, bytes or rows of cells."""
    content = csv_text(content) if isinstance(content, list) else content
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def workbook(folder, change=lambda book: None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(folder / "rows.xlsx")
    return folder / "rows.xlsx"
