"""The accepted questions as a sheet that, once filled with answers and chunks, imports as rows."""

from typing import IO

from evalapp.files.exports.sheets import Sheet
from evalapp.files.exports.xlsx import writing_workbook
from evalapp.files.models import Question, QuestionSet

_CHUNKS = 5
_COLUMNS = [
    ("id", 10),
    ("question", 50),
    ("reference", 50),
    ("drafted_by", 24),
    ("answer", 50),
    *((f"context_{number}", 40) for number in range(1, _CHUNKS + 1)),
]


def write(question_set: QuestionSet, out: IO[bytes]) -> None:
    with writing_workbook(out) as book:
        sheet = Sheet(book, "Questions", _COLUMNS)
        for question in Question.objects.filter(passage__question_set=question_set, accepted=True):
            credit = question.drafted_by + (", then edited" if question.edited else "")
            sheet.add(f"q{question.pk}", question.text, question.reference, credit)
