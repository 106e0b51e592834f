"""Masks every text of a row that a file brings, and keeps its claims and evidence in place."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel

from evalapp.files.formats.records import ScoredRow, ScoreRecord
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.masking.masker import Masker, map_texts
from labeling.annotation.exchange.records import ClaimRecord
from labeling.datasets.rows import ExpectedToolRecord
from labeling.errors import InputError
from labeling.oracle.steps import Part
from labeling.text.storable import digest, text_or_json

# These fields hold the format's own words or define a pin, so masking would break them. The
# prompts and a pin's own wording are masked apart from the row, by `_with_masked_prompts`.
_UNMASKED_FIELDS = {
    "verdict",
    "step",
    "key",
    "role",
    "origin",
    "metric",
    "pin",
    "point",
    "cause",
    "definition",
    "spec",
    "dataset_prompts",
}
_WORDED_OPTIONS = ("criteria", "evaluation_steps", "rubric")  # GEval takes its prompt as options


def mask_row(record: ScoredRow, masker: Masker) -> ScoredRow:
    record = _with_masked_prompts(record, masker)
    texts: list[str] = []
    _dump(record, texts.append)  # This call only collects the texts.
    masked = masker.mask_together(texts)
    replacements = {text: masked[text].text for text in masked}
    if all(text == replacement for text, replacement in replacements.items()):
        return record
    record = record.model_copy(deep=True)
    for claim, source in _claims_with_sources(record):
        passage = _passage_of(claim, source)
        if passage is None:
            claim.start = claim.end = None
            continue
        start, end = passage
        claim.start, claim.end = masked[source].locate_passage(start, end)
        if claim.text == source[start:end]:
            # The claim is cut from its masked source, since alone it may hold only half a value.
            replacements[claim.text] = replacements[source][claim.start : claim.end]
    for label in record.every_label():
        if evidence := label.evidence:
            span = evidence.located(record.source_texts)
            masked_chunk = masked[record.source_texts[evidence.chunk]]
            evidence.start, evidence.end = masked_chunk.locate_passage(span["start"], span["end"])
            evidence.text = None
    return ScoredRow.model_validate(_dump(record, lambda text: replacements[text]))


def _with_masked_prompts(record: ScoredRow, masker: Masker) -> ScoredRow:
    """Prompts may quote rows. They are masked alone, so that every row gets the same pin."""
    if not (record.scores or record.dataset_prompts):
        return record
    prompts = [
        version.model_copy(
            update={"texts": masker.mask(version.texts), "author": masker.mask(version.author)}
        )
        for version in record.dataset_prompts
    ]
    scores = [_with_masked_pin(score, masker) for score in record.scores]
    new_pins = {
        digest(score.definition): digest(masked.definition)
        for score, masked in zip(record.scores, scores, strict=True)
        if masked is not score
    }
    reviews = [
        review.model_copy(update={"pin": new_pins.get(review.pin, review.pin)})
        for review in record.pin_reviews
    ]
    changes = {"dataset_prompts": prompts, "scores": scores, "pin_reviews": reviews}
    return record.model_copy(update=changes)


def _with_masked_pin(score: ScoreRecord, masker: Masker) -> ScoreRecord:
    """The score itself, unless its pin's wording holds personal data."""
    definition = dict(score.definition)
    if "prompts" in definition:
        definition["prompts"] = masker.mask(definition["prompts"])
    options = definition["options"]
    wording = {name: options[name] for name in _WORDED_OPTIONS if name in options}
    masked_wording = masker.mask(wording)
    definition["options"] = options | masked_wording
    if definition == score.definition:
        return score
    spec = score.spec
    if masked_wording != wording:
        try:
            metric, in_spec = parse_spec(spec)
            spec = write_spec(metric, in_spec | masked_wording)
        except InputError:  # An imported pin's spec may be any text.
            spec = masker.mask(spec)
    return score.model_copy(update={"definition": definition, "spec": spec})


def _claims_with_sources(record: ScoredRow) -> Iterator[tuple[ClaimRecord, str]]:
    """Each claim, retired or not, with the answer or reference that it was taken from."""
    for part, source in ((Part.ANSWER, record.answer), (Part.REFERENCE, record.reference or "")):
        retired = [claim for claim in record.retired_claims if claim.part == part]
        for claim in [*record.claims_of(part), *retired]:
            yield claim, source


def _passage_of(claim: ClaimRecord, source: str) -> tuple[int, int] | None:
    start, end = claim.start, claim.end
    if start is not None and end is not None and 0 <= start < end <= len(source):
        return start, end
    start = source.find(claim.text)
    return (start, start + len(claim.text)) if start >= 0 else None


def _dump(value: Any, change: Callable[[str], object]) -> Any:
    """The record as plain data with each text changed. Unset and unknown keys are left out."""
    if isinstance(value, ExpectedToolRecord) and value.arguments:
        # They are masked as one text, as those of a real call are, so that numbers are found too.
        fields = {"name": value.name, "arguments": text_or_json(value.arguments)}
    elif isinstance(value, BaseModel):
        known_names = value.model_fields_set & type(value).model_fields.keys()
        fields = {name: inner for name, inner in value if name in known_names}
    elif is_dataclass(value):
        fields = vars(value)
    elif isinstance(value, list):
        return [_dump(item, change) for item in value]
    else:
        return value if isinstance(value, Enum) else map_texts(value, change)
    return {
        name: inner if name in _UNMASKED_FIELDS else _dump(inner, change)
        for name, inner in fields.items()
    }
