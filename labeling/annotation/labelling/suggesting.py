"""Suggests evidence for claims that an annotator has edited, and that are not stored yet."""

from pydantic import Field

from labeling.annotation.labels.claims import MAX_CLAIMS, Wording
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.labels.suggestions import Suggester
from labeling.oracle.steps import Part
from labeling.text.storable import Json, Record


class EditedClaims(Record):
    part: Part = Part.ANSWER
    claims: list[Wording] = Field(max_length=MAX_CLAIMS)


def suggest_for_edited(ledger: Ledger, edited: EditedClaims) -> list[Json]:
    return Suggester(ledger).as_json(edited.part, edited.claims)
