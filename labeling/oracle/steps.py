"""What an annotator can be asked about a row, and the verdicts that answer it."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    NOT_A_CLAIM = "not_a_claim"
    UNSURE = "unsure"


class Part(StrEnum):
    """The text that a claim comes from."""

    ANSWER = "answer"
    REFERENCE = "reference"


class Step(StrEnum):
    """In the order of asking: the steps that show the reference come last."""

    SUPPORT = "support"
    RELEVANCE = "relevance"
    COVERAGE = "coverage"
    DECLINE = "decline"
    RATING = "rating"
    RECALL = "recall"
    IN_REFERENCE = "in_reference"
    IN_ANSWER = "in_answer"


@dataclass(frozen=True)
class Asking:
    title: str
    prompt: str
    verdicts: dict[str, str]  # stored value -> its words on the page, in the order of the keys
    part: Part | None = None  # asked of each claim of this part, else of each chunk or of the row
    per_chunk: bool = False
    uses_reference: bool = False
    takes_evidence: bool = False

    @property
    def is_about_row(self) -> bool:
        return not (self.part or self.per_chunk)


_AGAINST_CHUNKS = {verdict.value: verdict.replace("_", " ").capitalize() for verdict in Verdict}
_AGAINST_TEXT = _AGAINST_CHUNKS | {"supported": "Found", "unsupported": "Not found"}

ASKING = {
    Step.SUPPORT: Asking(
        "Claims",
        "Do the chunks support each claim?",
        _AGAINST_CHUNKS,
        Part.ANSWER,
        takes_evidence=True,
    ),
    Step.RELEVANCE: Asking(
        "Relevance",
        "Is each chunk relevant to the question?",
        {"relevant": "Relevant", "irrelevant": "Irrelevant", "unsure": "Unsure"},
        per_chunk=True,
    ),
    Step.COVERAGE: Asking(
        "Coverage",
        "Do the chunks cover the question?",
        {"covered": "Fully", "partly_covered": "Partly", "not_covered": "No", "unsure": "Unsure"},
    ),
    Step.DECLINE: Asking(
        "Declining",
        "If the answer declines, was it right to?",
        {
            "answered": "It does not decline",
            "rightly_declined": "Right to decline",
            "wrongly_declined": "Wrong to decline",
            "unsure": "Unsure",
        },
    ),
    Step.RATING: Asking(
        "Rating",
        "How good is the answer as a whole?",
        {"1": "Useless", "2": "Poor", "3": "Fair", "4": "Good", "5": "Excellent"},
    ),
    Step.RECALL: Asking(
        "Reference in chunks",
        "Do the chunks support each claim of the reference?",
        _AGAINST_CHUNKS,
        Part.REFERENCE,
        uses_reference=True,
        takes_evidence=True,
    ),
    Step.IN_REFERENCE: Asking(
        "Answer in reference",
        "Does the reference hold each claim of the answer?",
        _AGAINST_TEXT,
        Part.ANSWER,
        uses_reference=True,
    ),
    Step.IN_ANSWER: Asking(
        "Reference in answer",
        "Does the answer hold each claim of the reference?",
        _AGAINST_TEXT,
        Part.REFERENCE,
        uses_reference=True,
    ),
}
