"""The columns of a CSV that hold each row's kinds of error and its notes."""

from collections import defaultdict

from evalapp.files.exports.selection import Selection
from evalapp.files.rows.own_tables import KINDS_COLUMN, NOTES_COLUMN
from labeling.annotation.leading.notes import find_notes, has_notes
from labeling.annotation.models import RowState
from labeling.oracle.kinds import write_kinds


class RemarkColumns:
    """Like the column of an oracle, each is there only if some row of the dataset fills it."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.headings = [KINDS_COLUMN] if selection.has_kinds else []
        if has_notes(selection.dataset):
            self.headings.append(NOTES_COLUMN)

    def cells_by_row(self, row_ids: list[int]) -> dict[int, list[str]]:
        readers = {KINDS_COLUMN: self._kinds, NOTES_COLUMN: self._notes}
        columns = [readers[heading](row_ids) for heading in self.headings]
        return {pk: [column.get(pk, "") for column in columns] for pk in row_ids}

    def _kinds(self, row_ids: list[int]) -> dict[int, str]:
        states = RowState.objects.filter(pk__in=row_ids, exclusion="").values_list("pk", "kinds")
        return {pk: write_kinds(self._selection.kind_names.on_row(kinds)) for pk, kinds in states}

    def _notes(self, row_ids: list[int]) -> dict[int, str]:
        lines: dict[int, list[str]] = defaultdict(list)
        for note in reversed(find_notes(self._selection.dataset, row_ids=row_ids)):
            author = self._selection.name_to_show(note.author)
            lines[note.row_id].append(f"{author} ({note.on_in_words}): {note.text}")
        return {pk: "\n".join(of_row) for pk, of_row in lines.items()}
