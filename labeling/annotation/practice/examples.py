"""The three made-up rows of the practice, for a dataset whose lead has chosen none."""

from typing import NamedTuple

from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Claim, Label, RowState
from labeling.datasets.models import Dataset, Row
from labeling.oracle.steps import Part, Step, Verdict
from labeling.text.drafting import draft


class Solution(NamedTuple):
    verdict: Verdict
    reason: str
    evidence: Evidence | None = None


class Example(NamedTuple):
    tip: str
    question: str
    chunks: list[str]
    answer: str
    solutions: list[Solution]  # One for each claim that is drafted from the answer.


EXAMPLES = [
    Example(
        tip="Do the sources support the outlined claim? Give each claim a verdict, then submit.",
        question="How should I store the bicycle's battery over winter?",
        chunks=[
            "Before a long break, charge the battery to about 60%. Keep it in a dry room.",
            "The charger's light turns green when the battery is full.",
        ],
        answer=(
            "Charge the battery to about 60% first. Keep it somewhere dry. "
            "Batteries lose capacity as they age."
        ),
        solutions=[
            Solution(
                Verdict.SUPPORTED,
                "A source says the same.",
                Evidence(chunk=0, text="Before a long break, charge the battery to about 60%."),
            ),
            Solution(
                Verdict.SUPPORTED,
                "Other words are fine, if the meaning is the same.",
                Evidence(chunk=0, text="Keep it in a dry room."),
            ),
            Solution(
                Verdict.UNSUPPORTED,
                "It is true, but no source says so. Judge by the sources alone.",
            ),
        ],
    ),
    Example(
        tip="The marked passage is only a suggestion. Read it: it may say something else.",
        question="What do the ferry tickets cost?",
        chunks=[
            "The ferry leaves every hour from the north pier.",
            "A single ticket costs 4 euros. A day ticket costs 9 euros. Bicycles travel free.",
        ],
        answer=(
            "Here are the prices:\n\n"
            "| Ticket | Cost |\n|---|---|\n| Single | 4 euros [2] |\n| Day | 7 euros [2] |\n\n"
            "Bicycles and dogs travel free."
        ),
        solutions=[
            Solution(
                Verdict.SUPPORTED,
                "A cell is a claim together with its row and its column.",
                Evidence(chunk=1, text="A single ticket costs 4 euros."),
            ),
            Solution(
                Verdict.CONTRADICTED,
                "The source gives another price. A citation proves nothing by itself.",
                Evidence(chunk=1, text="A day ticket costs 9 euros."),
            ),
            Solution(
                Verdict.UNSUPPORTED,
                "No source mentions dogs. A claim is supported only if all of it is.",
            ),
        ],
    ),
    Example(
        tip=(
            "If the right passage is not marked, search the sources, and click the sentence. "
            "A sentence that states nothing is not a claim."
        ),
        question="How do I borrow a book from another branch?",
        chunks=[
            "The library opens at 9 on weekdays. The reading room is on the second floor.",
            "Any title can be ordered in the online catalogue. We send an email when it arrives.",
            "Late returns cost 20 cents a day. Transfers between branches are free of charge.",
        ],
        answer=(
            "1. Order the title in the **online catalogue**.\n"
            "2. You pay nothing for this.\n\n"
            "Wouldn't that be a nice way to spend a rainy day?"
        ),
        solutions=[
            Solution(
                Verdict.SUPPORTED,
                "A step of an instruction is a claim too.",
                Evidence(chunk=1, text="Any title can be ordered in the online catalogue."),
            ),
            Solution(
                Verdict.SUPPORTED,
                "The passage shares no word with the claim, so it was not suggested.",
                Evidence(chunk=2, text="Transfers between branches are free of charge."),
            ),
            Solution(Verdict.NOT_A_CLAIM, "It states nothing that a source could support."),
        ],
    ),
]


def as_ledger(example: Example) -> Ledger:
    """A settled row that is in no database. Its ids are made up."""
    row = Row(pk=0, question=example.question, contexts=example.chunks, answer=example.answer)
    ledger = Ledger(Dataset(), RowState(row=row, draw=0, fixed_parts=[Part.ANSWER]))
    drafted = draft(example.answer).claims
    for position, (wording, solution) in enumerate(zip(drafted, example.solutions, strict=True)):
        claim = Claim(pk=position + 1, part=Part.ANSWER, position=position, **wording._asdict())
        ledger.claims.append(claim)
        decision = Label(
            step=Step.SUPPORT,
            claim_id=claim.pk,
            verdict=solution.verdict,
            evidence=solution.evidence.located(example.chunks) if solution.evidence else None,
            note=solution.reason,
            is_decision=True,
        )
        ledger.enter([decision])
    return ledger
