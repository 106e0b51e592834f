"""Drafts a text's claims, and says which parts of it were skipped."""

from enum import StrEnum
from typing import NamedTuple

from labeling.text import sentences
from labeling.text.markdown.nodes import Kind
from labeling.text.markdown.parsing import parse
from labeling.text.sentences import Draft


class Why(StrEnum):
    HEADING = "heading"
    LEAD_IN = "lead-in"
    COURTESY = "courtesy"
    REASONING = "reasoning"


class Skipped(NamedTuple):
    """`text` is the claim that the part becomes if an annotator adds it."""

    text: str
    start: int
    end: int
    why: Why


class Drafted(NamedTuple):
    claims: list[Draft]
    skipped: list[Skipped]


def draft(text: str) -> Drafted:
    reasons = {Kind.HEADING: Why.HEADING, Kind.REASONING: Why.REASONING}
    skipped = [
        Skipped("".join(run.text for run in block.runs()), block.start, block.end, why)
        for block in parse(text)
        if (why := reasons.get(block.kind))
    ]
    return Drafted(sentences.draft_claims(text), skipped)
