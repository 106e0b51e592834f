"""The review page's tables: a row's labelled claims or chunks, with each pin's beside them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from evalapp.comparison.disagreements.alignment import align
from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Said
from evalapp.comparison.disagreements.review import Column, Difference
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.leading.history import subject_of
from labeling.oracle.steps import STEPS, Step, StepSpec


@dataclass
class Cell:
    said: list[Said] = field(default_factory=list)
    gold: Said | None = None
    differences: list[Difference] = field(default_factory=list)

    @property
    def gold_differs(self) -> bool:
        """Whether the gold run's verdict differs from those on the judge's own claims."""
        return bool(self.gold and {self.gold.verdict} != {said.verdict for said in self.said})


@dataclass
class TableLine:
    text: str
    cells: list[Cell]  # one for each pin
    is_labelled_claim: bool = False
    verdict: str | None = None
    votes: str = ""
    evidence: list[dict[str, Any]] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        """Whether some pin differs in its verdict, and not just in how it extracted the claim."""
        points = (difference.point for cell in self.cells for difference in cell.differences)
        return any(point.cause != Cause.EXTRACTION for point in points)


@dataclass(frozen=True)
class Table:
    step: str
    title: str
    columns: list[Column]
    lines: list[TableLine]
    oracle: float | None
    whole_scores: list[Column]  # the pins that answer an own question with one score for the row


def build_tables(
    ledger: Ledger, columns: list[Column], differences: list[Difference]
) -> list[Table]:
    """A table for each step that some pin judges, and one for the answer's claims.

    The claims are left out where every pin is about a team's own question.
    """
    catalogue = ledger.catalogue
    questions = [catalogue.questions.get(column.oracle) for column in columns]
    wanted = {question.step for question in questions if question}
    if not columns or None in questions:
        wanted.add(Step.SUPPORT)
    shown = []
    for step in catalogue.present_steps:
        judging = [column for column in columns if column.matched_on(step)]
        if not judging and step not in wanted:
            continue
        if lines := _table_lines(ledger, step, judging, differences):
            name = catalogue.oracle_of_step(step)
            whole = [column for column in columns if step not in STEPS and column.oracle == name]
            title = _title(step, catalogue.steps[step])
            shown.append(Table(step, title, judging, lines, ledger.state.oracles.get(name), whole))
    # The first pin is the one under review.
    if questions and (first := questions[0]):
        shown.sort(key=lambda table: table.step != first.step)
    return shown


def _title(step: str, spec: StepSpec) -> str:
    if step not in STEPS and not spec.is_about_row:
        return spec.prompt
    titles: dict[str, str] = {Step.SUPPORT: "Claim", Step.RELEVANCE: "Chunk"}
    return titles.get(step, spec.title)


def _table_lines(
    ledger: Ledger, step: str, columns: list[Column], differences: list[Difference]
) -> list[TableLine]:
    """The labelled claims or chunks, followed by the claims that only a judge found."""
    labelled = [_labelled_line(ledger, item, len(columns)) for item in ledger.items(step)]
    unlabelled: list[TableLine] = []
    for number, column in enumerate(columns):
        matched = column.matched_on(step)
        assert matched
        by_place = defaultdict(list)
        for difference in differences:
            if difference.column is column and difference.point.step == step:
                by_place[difference.point.place].append(difference)
        for place, line in enumerate(labelled[: len(matched.cells)]):
            line.cells[number] = Cell(matched.cells[place], matched.gold[place], by_place[place])
        # The judge's own claims have no place. One that an earlier pin also found shares its line.
        unplaced = by_place[None]
        alignment = align(
            [line.text for line in unlabelled], [said.claim for said in matched.unmatched]
        )
        for said, closest in zip(matched.unmatched, alignment, strict=True):
            if closest and said.claim:
                line = unlabelled[closest.claim]
            else:
                line = TableLine(said.claim, [Cell() for _ in columns])
                unlabelled.append(line)
            line.cells[number].said.append(replace(said, exact=not closest or closest.exact))
            if unplaced:
                line.cells[number].differences.append(unplaced.pop(0))
    return labelled + unlabelled


def _labelled_line(ledger: Ledger, item: Item, pins: int) -> TableLine:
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
    return TableLine(
        text=subject_of(ledger, item),
        cells=[Cell() for _ in range(pins)],
        is_labelled_claim=True,
        verdict=tally.settled,
        votes=votes,
        evidence=list(passages.values()),
    )
