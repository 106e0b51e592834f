"""What an annotator can be asked about a row, and the verdicts that answer it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal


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


PARTS = tuple(Part)  # A loop over the class itself is slow enough to show in an import.


class Step(StrEnum):
    """The built-in steps, in the order of asking: the steps that show the reference come last."""

    SUPPORT = "support"
    RELEVANCE = "relevance"
    COVERAGE = "coverage"
    DECLINE = "decline"
    ADDRESSES = "addresses"
    TOOL_USE = "tool_use"
    GOAL = "goal"
    RATING = "rating"
    RECALL = "recall"
    IN_REFERENCE = "in_reference"
    IN_ANSWER = "in_answer"


@dataclass(frozen=True, kw_only=True)
class StepSpec:
    title: str
    prompt: str
    # Maps each stored verdict to its words on the page, in the order of the keys 1, 2, 3.
    # A step lists its good verdict first, unless it is a scale. A step about claims or chunks
    # lists its bad verdict second.
    verdicts: dict[str, str]
    # The texts that the annotator reads to answer, besides the question and the claim or chunk.
    # A label carries over to another RAG version only if these texts are the same there.
    # With "order", the chunks must also stand in the same order.
    judged_against: tuple[Literal["chunks", "order", "answer", "reference", "messages"], ...]
    # A step is asked of each claim of `part`, or of each chunk, or else once of the whole row.
    part: Part | None = None
    per_chunk: bool = False
    takes_evidence: bool = False
    needs_tools: bool = False  # It is asked only of a row that calls a tool, or expects calls.
    guidelines: str = ""

    @property
    def is_about_row(self) -> bool:
        return not (self.part or self.per_chunk)

    @property
    def unit(self) -> str:
        if self.part:
            return "claim"
        return "chunk" if self.per_chunk else "row"

    @cached_property
    def uses_reference(self) -> bool:
        return self.part == Part.REFERENCE or "reference" in self.judged_against

    @cached_property
    def is_scale(self) -> bool:
        """Whether the verdicts are numbers. Marks on a scale may differ without a dispute."""
        return all(verdict.isdecimal() for verdict in self.verdicts)

    @property
    def sure_verdicts(self) -> dict[str, str]:
        return {name: words for name, words in self.verdicts.items() if name != Verdict.UNSURE}

    @property
    def good_verdict(self) -> str:
        return next(iter(self.verdicts))


_AGAINST_CHUNKS = {verdict.value: verdict.replace("_", " ").capitalize() for verdict in Verdict}
_AGAINST_TEXT = _AGAINST_CHUNKS | {"supported": "Found", "unsupported": "Not found"}

STEPS: dict[str, StepSpec] = {
    Step.SUPPORT: StepSpec(
        title="Claims",
        prompt="Do the sources support each claim?",
        verdicts=_AGAINST_CHUNKS,
        judged_against=("chunks",),
        part=Part.ANSWER,
        takes_evidence=True,
    ),
    Step.RELEVANCE: StepSpec(
        title="Relevance",
        prompt="Is each chunk relevant to the question?",
        verdicts={"relevant": "Relevant", "irrelevant": "Irrelevant", "unsure": "Unsure"},
        judged_against=(),
        per_chunk=True,
    ),
    Step.COVERAGE: StepSpec(
        title="Coverage",
        prompt="Do the sources cover the question?",
        verdicts={
            "covered": "Fully",
            "partly_covered": "Partly",
            "not_covered": "No",
            "unsure": "Unsure",
        },
        judged_against=("chunks",),
    ),
    Step.DECLINE: StepSpec(
        title="Declining",
        prompt="If the answer declines, was it right to?",
        verdicts={
            "answered": "It does not decline",
            "rightly_declined": "Right to decline",
            "wrongly_declined": "Wrong to decline",
            "unsure": "Unsure",
        },
        judged_against=("answer", "chunks"),
    ),
    Step.ADDRESSES: StepSpec(
        title="Addressing",
        prompt="Does the answer address what the user just said?",
        verdicts={"yes": "Yes", "no": "No", "unsure": "Unsure"},
        judged_against=("answer", "messages"),
    ),
    Step.TOOL_USE: StepSpec(
        title="Tool calls",
        prompt="For this answer, were the right tools called, with the right arguments?",
        verdicts={
            "right_calls": "Yes",
            "wrong_tools": "A tool is wrong or missing",
            "wrong_arguments": "Right tools, wrong arguments",
            "unsure": "Unsure",
        },
        judged_against=("messages",),
        needs_tools=True,
    ),
    Step.GOAL: StepSpec(
        title="Goal",
        prompt="With this answer, has the user reached their goal?",
        verdicts={"yes": "Yes", "no": "No, or not yet", "unsure": "Unsure"},
        judged_against=("answer", "messages"),
    ),
    Step.RATING: StepSpec(
        title="Rating",
        prompt="How good is the answer as a whole?",
        verdicts={"1": "Useless", "2": "Poor", "3": "Fair", "4": "Good", "5": "Excellent"},
        judged_against=("answer", "chunks"),
    ),
    Step.RECALL: StepSpec(
        title="Reference in chunks",
        prompt="Do the sources support each claim of the reference?",
        verdicts=_AGAINST_CHUNKS,
        judged_against=("chunks",),
        part=Part.REFERENCE,
        takes_evidence=True,
    ),
    Step.IN_REFERENCE: StepSpec(
        title="Answer in reference",
        prompt="Does the reference hold each claim of the answer?",
        verdicts=_AGAINST_TEXT,
        judged_against=("reference",),
        part=Part.ANSWER,
    ),
    Step.IN_ANSWER: StepSpec(
        title="Reference in answer",
        prompt="Does the answer hold each claim of the reference?",
        verdicts=_AGAINST_TEXT,
        judged_against=("answer",),
        part=Part.REFERENCE,
    ),
}
