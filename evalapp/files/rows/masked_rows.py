"""Masks every text of a row that a file brings, and keeps its claims and evidence in place."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel

from evalapp.files.formats.records import ScoredRow
from evalapp.masking.masker import Masker, with_texts
from labeling.annotation.exchange.records import ClaimRecord
from labeling.oracle.steps import Part

# The format's own words, and what makes a pin the one that it is.
_NOT_TEXT = {"verdict", "role", "origin", "metric", "pin", "point", "cause", "definition", "spec"}


def mask_row(record: ScoredRow, masker: Masker) -> ScoredRow:
    texts: list[str] = []
    _dumped(record, texts.append)
    masked = masker.together(texts)
    new = {text: one.text for text, one in masked.items()}
    if all(text == masked_text for text, masked_text in new.items()):
        return record
    record = record.model_copy(deep=True)
    # A passage is cut from its masked source, since it may hold only half of a value.
    for claim, source in _claims(record):
        if passage := _passage_of(claim, source):
            claim.start, claim.end = masked[source].passage(*passage)
            if claim.text == source[slice(*passage)]:
                new[claim.text] = new[source][claim.start : claim.end]
        else:
            claim.start = claim.end = None
    for label in record.every_label():
        if evidence := label.evidence:
            found, chunk = evidence.located(record.contexts), record.contexts[evidence.chunk]
            evidence.start, evidence.end = masked[chunk].passage(found["start"], found["end"])
            evidence.text = None
    return ScoredRow.model_validate(_dumped(record, new.__getitem__))


def _claims(record: ScoredRow) -> Iterator[tuple[ClaimRecord, str]]:
    """Each with the text that it was taken from."""
    for part, source in ((Part.ANSWER, record.answer), (Part.REFERENCE, record.reference or "")):
        retired = [claim for claim in record.retired_claims if claim.part == part]
        yield from ((claim, source) for claim in (*record.claims_of(part), *retired))


def _passage_of(claim: ClaimRecord, source: str) -> tuple[int, int] | None:
    start, end = claim.start, claim.end
    if start is not None and end is not None and 0 <= start < end <= len(source):
        return start, end
    start = source.find(claim.text)
    return (start, start + len(claim.text)) if start >= 0 else None


def _dumped(value: Any, change: Callable[[str], object]) -> Any:
    """What the file gave, with each text changed, and without the keys that are never stored."""
    if isinstance(value, BaseModel):
        known = value.model_fields_set & type(value).model_fields.keys()
        fields = {name: one for name, one in value if name in known}
    elif is_dataclass(value):
        fields = vars(value)
    elif isinstance(value, list):
        return [_dumped(one, change) for one in value]
    else:
        return value if isinstance(value, Enum) else with_texts(value, change)
    return {
        name: one if name in _NOT_TEXT else _dumped(one, change) for name, one in fields.items()
    }
