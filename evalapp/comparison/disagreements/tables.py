"""A row's labelled claims or chunks, with each pin's own beside them."""

from dataclasses import dataclass, field
from typing import Any

from evalapp.comparison.disagreements.alignment import align
from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Said
from evalapp.comparison.disagreements.review import Column, Difference
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.leading.history import subject_of
from labeling.oracle.specs import oracle_of_step
from labeling.oracle.steps import ASKING, Step


@dataclass
class Cell:
    said: list[Said] = field(default_factory=list)
    gold: Said | None = None
    differences: list[Difference] = field(default_factory=list)

    @property
    def gold_differs(self) -> bool:
        """From what the judge said of its own claims."""
        return bool(self.gold and {self.gold.verdict} != {one.verdict for one in self.said})


@dataclass
class Line:
    text: str
    cells: list[Cell]  # one for each pin
    is_labelled_claim: bool = False
    verdict: str | None = None
    votes: str = ""
    evidence: list[dict[str, Any]] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        """In a verdict."""
        points = (one.point for cell in self.cells for one in cell.differences)
        return any(point.cause != Cause.EXTRACTION for point in points)


@dataclass(frozen=True)
class Table:
    step: Step
    columns: list[Column]
    lines: list[Line]
    oracle: float | None

    @property
    def title(self) -> str:
        return {Step.SUPPORT: "Claim", Step.RELEVANCE: "Chunk"}.get(
            self.step, ASKING[self.step].title
        )


def tables(ledger: Ledger, columns: list[Column], differences: list[Difference]) -> list[Table]:
    found = []
    for step in Step:
        own = [column for column in columns if any(one.step == step for one in column.matched)]
        if (own or step == Step.SUPPORT) and (lines := _lines(ledger, step, own, differences)):
            oracle = oracle_of_step(step)
            found.append(Table(step, own, lines, ledger.state.oracles.get(oracle)))
    return found


def _lines(
    ledger: Ledger, step: Step, columns: list[Column], differences: list[Difference]
) -> list[Line]:
    """The labelled ones, followed by those that only a judge found."""
    labelled = [_labelled(ledger, item, len(columns)) for item in ledger.items(step)]
    others: list[Line] = []
    for number, column in enumerate(columns):
        matched = next(one for one in column.matched if one.step == step)
        own = [one for one in differences if one.column is column and one.point.step == step]
        for place, (line, said, gold) in enumerate(
            zip(labelled, matched.cells, matched.gold, strict=False)
        ):
            line.cells[number] = Cell(said, gold, [one for one in own if one.point.place == place])
        invented = iter(one for one in own if one.point.place is None)
        alike = align([line.text for line in others], [said.claim for said in matched.own])
        for one, match in zip(matched.own, alike, strict=True):
            if not (match and one.claim):
                others.append(Line(one.claim, [Cell() for _ in columns]))
            cell = others[match.claim if match and one.claim else -1].cells[number]
            cell.said.append(one._replace(exact=not match or match.exact))
            cell.differences += filter(None, [next(invented, None)])
    return labelled + others


def _labelled(ledger: Ledger, item: Item, pins: int) -> Line:
    tally, decision = ledger.tally(item), ledger.decision(item)
    labels = [decision] if decision else ledger.counted(item)
    agreeing = [label for label in labels if label.verdict == tally.verdict]
    if decision:
        votes = "decided" if decision.blind else "decided, not blind"
    elif tally.verdict:
        votes = f"{len(agreeing)} of {len(labels)}"
    else:
        votes = "disputed" if tally.disputed else "needs labels"
    passages = {label.evidence["text"]: label.evidence for label in agreeing if label.evidence}
    cells = [Cell() for _ in range(pins)]
    return Line(subject_of(ledger, item), cells, True, tally.settled, votes, [*passages.values()])
