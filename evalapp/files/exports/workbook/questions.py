"""Writes the sheet Own questions, which says what each step of the sheet Claims asked."""

from evalapp.files.exports.sheets import Sheet
from evalapp.files.exports.xlsx import Workbook
from evalapp.own_questions.describing import list_questions
from labeling.datasets.models import Dataset

_COLUMNS = [
    ("step", 20),
    ("version", 10),
    ("state", 10),
    ("question", 50),
    ("answers", 36),
    ("guidelines", 60),
]


def write(book: Workbook, dataset: Dataset) -> None:
    if not dataset.own_questions:
        return
    sheet = Sheet(book, "Own questions", _COLUMNS, frozen=1)
    for question in list_questions(dataset):
        for version in question.versions:
            about = (version.step, version.version, question.state_of(version))
            sheet.add(*about, version.text, version.form_in_words, version.guidelines)
