"""Adds and checks a row's labels on a team's own questions, while its file is being read."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalapp.files.columns.verdicts import add_labels
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows.masked_rows import mask_row
from evalapp.masking.masker import Masker
from evalapp.own_questions.in_files import FileQuestions
from labeling.text.storable import Json


class OwnLabelReader:
    """Serves one pass over a file. The first row that lists questions does so for all rows."""

    def __init__(self, stored_questions: Sequence[Json], masker: Masker | None) -> None:
        self._stored, self._masker = stored_questions, masker
        self._questions = FileQuestions(stored_questions)

    def complete(self, row: ScoredRow, cells_by_key: Mapping[str, Mapping[str, Any]]) -> ScoredRow:
        """The row with the labels from its mapped columns, and masked if it is to be."""
        questions = self._questions_for(row)
        for key, cells in cells_by_key.items():
            add_labels(row, key, questions.spec_of(key), cells)
        questions.check(row)
        self._questions = questions  # A row that is rejected lists no question.
        return mask_row(row, self._masker) if self._masker else row

    def _questions_for(self, row: ScoredRow) -> FileQuestions:
        if row.dataset_questions and not self._questions.of_file.questions:
            return FileQuestions(self._stored, row.dataset_questions)
        return self._questions
