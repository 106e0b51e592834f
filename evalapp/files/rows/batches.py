"""Reads rows that a program sends in batches, as if all batches together were one JSON file.

Two things in a file depend on all of its rows: which columns hold scores, and which copy a repeated
row is. The server keeps nothing between batches, so the program carries both for it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.mapping import Columns
from evalapp.files.columns.score_evidence import ScoreEvidence
from evalapp.files.formats.entries import Entry, Notes, is_blank
from evalapp.files.formats.records import ScoredRow
from evalapp.files.rows.row_file import RowFile
from labeling.errors import Place
from labeling.text.storable import Json

Count = Annotated[int, Field(ge=0, le=10**9)]
_ROW_AND_TURN = re.compile(r"row (\d+)(?:, (.+))?")
# A fault begins with its field in one of these ways.
_FIELD_AND_CAUSE = re.compile(r"(?P<field>[a-z_]+)(?P<inside>[\[.]\S*)?: (?P<cause>.+)", re.DOTALL)
_NAMED_COLUMN = re.compile(r"`([^`]+)`|there is no (question|answer)\b")


class ValueCounts(BaseModel):
    """The kinds of value that one column has held."""

    model_config = ConfigDict(from_attributes=True, extra="forbid", strict=True)

    on_scale: Count
    off_scale: Count
    words: Count
    failures: Count
    has_fraction: bool
    first_number: float | None
    is_constant: bool


class Survey(BaseModel):
    """What the batches so far have shown. Pass it on as it is: its keys may change."""

    model_config = ConfigDict(extra="forbid", strict=True)

    columns: dict[str, ValueCounts] = {}
    turned_round: list[str] = []
    chosen_and_seen: list[str] = []
    questions: list[Json] = []


class RowFault(NamedTuple):
    place: Place  # the row's index in its batch, and then its field if one is at fault
    message: str


@dataclass
class Batch(RowFile):
    rows: list[Json] = field(default_factory=list)
    first_index: int = 0  # of its first row among all rows, by which warnings name a row
    survey: Survey | None = None
    is_survey_complete: bool = False  # The survey covers every batch, this one too.
    faults: list[RowFault] = field(default_factory=list)  # Reading the batch fills this.

    def new_columns(self) -> Columns:
        columns = super().new_columns()
        if self.survey is None:
            return columns
        evidence = {
            column: ScoreEvidence(**dict(counts)) for column, counts in self.survey.columns.items()
        }
        columns.extras.resume(evidence, self.survey.turned_round)
        if self.is_survey_complete:
            columns.extras.settle(Notes())
        for column in self.survey.chosen_and_seen:
            columns.roles.unseen.pop(column, None)
        return columns

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow | None]]:
        for entry, record in super().read(columns):
            if record is None:
                self.faults.append(self._fault_of(entry, columns.roles))
            yield entry, record

    def survey_after(self, columns: Columns, questions: list[Json]) -> Survey:
        """The survey for the next batch, from the columns with which this one was read."""
        evidence, turned_round = columns.extras.gathered()
        return Survey(
            columns={name: ValueCounts.model_validate(seen) for name, seen in evidence.items()},
            turned_round=turned_round,
            chosen_and_seen=sorted(columns.roles.chosen.keys() - columns.roles.unseen.keys()),
            questions=questions,
        )

    def _entries_as_written(self, roles: Roles, notes: Notes) -> Iterator[Entry]:
        # An export lists its own questions only on its first row, and every batch needs them.
        questions = self.survey.questions if self.survey else []
        for index, row in enumerate(self.rows):
            fault = "the row is empty" if all(map(is_blank, row.values())) else ""
            listed = {"dataset_questions": questions} if questions and index == 0 else {}
            yield Entry(f"row {self.first_index + index}", listed | row, fault)

    def _fault_of(self, entry: Entry, roles: Roles) -> RowFault:
        """Names the field as the program did: `user_input`, and not `question`."""
        row_and_turn = _ROW_AND_TURN.fullmatch(entry.place)
        assert row_and_turn
        place: Place = (int(row_and_turn[1]) - self.first_index,)
        message = entry.fault
        if in_field := _FIELD_AND_CAUSE.fullmatch(message):
            columns = roles.layout(entry.content).fields.get(in_field["field"], [in_field["field"]])
            place += (self.make_safe(columns[0] + (in_field["inside"] or "")),)
            message = in_field["cause"]
        elif named := _NAMED_COLUMN.match(message):
            place += (self.make_safe(named[1] or named[2]),)
        if turn := row_and_turn[2]:
            message = f"in {turn}, {message}"
        return RowFault(place, self.make_safe(message))
