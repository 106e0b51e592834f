"""Finds the claims that show a kind of error."""

from collections.abc import Iterator
from typing import NamedTuple

from evalapp.comparison.kinds.counting import Group, KindCounts
from evalapp.comparison.loading.grid import Grid
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.ledger import Ledger, load_each
from labeling.annotation.leading.history import Judging
from labeling.oracle.kinds import is_settled_as_bad

_EXAMPLES = 2


class Fault(NamedTuple):
    """A claim, or a question about the whole row, whose labels have settled on a bad verdict."""

    judging: Judging
    kinds: list[str]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(label.note for label in self.judging.labels if label.note))

    @property
    def can_be_decided(self) -> bool:
        return self.judging.item.step in self.judging.ledger.asked_steps()


def faults_of(ledger: Ledger, names: KindNames, kind: str | None = None) -> Iterator[Fault]:
    """All of the row's faults, or those of one kind."""
    for step in ledger.possible_steps():
        for item in ledger.items(step):
            if is_settled_as_bad(ledger.catalogue.steps[step], ledger.tally(item)):
                kinds = names.present_names(ledger.kinds(item))
                if kind is None or kind in kinds:
                    yield Fault(Judging(ledger, item), kinds)


def pick_examples(counts: KindCounts, grid: Grid) -> dict[str, list[Fault]]:
    """By the key of each kind's group."""
    choosing = set(grid.rows[grid.chooses].tolist())

    def first_rows(group: Group) -> list[int]:
        """Rows that choose come first, so that a lead who learns from them spoils no figure."""
        return sorted(group.rows, key=lambda pk: (pk not in choosing, pk))[: 2 * _EXAMPLES]

    rows = {group.key: first_rows(group) for group in counts.kinds}
    wanted = set().union(*rows.values())
    ledgers = {ledger.row.pk: ledger for ledger in load_each(counts.dataset, wanted)}
    examples = {}
    for group in counts.kinds:
        # Several RAG versions may make the very same claim, which is shown once.
        by_text: dict[tuple[str, str], Fault] = {}
        for ledger in filter(None, map(ledgers.get, rows[group.key])):
            if fault := next(faults_of(ledger, counts.names, group.kind), None):
                by_text.setdefault((ledger.row.question, fault.judging.subject), fault)
        examples[group.key] = list(by_text.values())[:_EXAMPLES]
    return examples
