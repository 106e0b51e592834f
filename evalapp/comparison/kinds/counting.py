"""Sorts the labelled answers into groups: one for each kind of error, and one for the rest."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.loading.bad_answers import is_bad, rule_of
from evalapp.comparison.loading.bulk import ROWS_AT_ONCE, among
from evalapp.comparison.loading.labels import load_labels
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import is_rated
from labeling.oracle.kinds import verdicts_with_kinds
from labeling.oracle.steps import Step

# The keys of the groups that are not one kind. A kind's key is KIND followed by its name.
KIND = "kind:"
WITHOUT_KIND = "without_kind"
BAD = "bad"
LABELLED = "labelled"


@dataclass(frozen=True)
class Group:
    key: str
    title: str
    rows: frozenset[int]

    @property
    def kind(self) -> str | None:
        return self.title if self.key.startswith(KIND) else None


@dataclass(frozen=True)
class LabelledAnswer:
    rag_version: str
    kinds: dict[str, list[str]]  # as a row's state has them
    is_bad: bool
    steps: set[str]  # those whose labels are known to be settled


class KindCounts:
    """Reads the labels as they are now, so that a rename shows before any new analysis."""

    def __init__(self, dataset: Dataset, analysis: Analysis) -> None:
        self.dataset = dataset
        self.names = KindNames(dataset)
        self._analysis = analysis
        self._answers = dict(self._load_answers())

    @cached_property
    def kinds(self) -> list[Group]:
        """The commonest first. An answer counts once, however many of its claims have the kind."""
        return self.kinds_on(self.dataset.catalogue.steps)

    def kinds_on(self, steps: Collection[str]) -> list[Group]:
        rows_by_spelling: dict[str, set[int]] = defaultdict(set)
        for row_id, answer in self._answers.items():
            for step in answer.kinds.keys() & steps:
                for spelling in answer.kinds[step]:
                    rows_by_spelling[spelling].add(row_id)
        rows_by_name: dict[str, set[int]] = defaultdict(set)
        for spelling, rows in rows_by_spelling.items():
            rows_by_name[self.names.present_name(spelling)] |= rows
        groups = [Group(KIND + name, name, frozenset(rows)) for name, rows in rows_by_name.items()]
        return sorted(groups, key=lambda group: (-len(group.rows), self.names.key(group.title)))

    @cached_property
    def without_kind(self) -> Group:
        rows = (pk for pk, answer in self._answers.items() if answer.is_bad and not answer.kinds)
        return Group(WITHOUT_KIND, "Bad answers without a kind", frozenset(rows))

    @cached_property
    def labelled(self) -> Group:
        return Group(LABELLED, "Labelled answers", frozenset(self._answers))

    def among(self, group: Group) -> frozenset[int]:
        """The answers that could be in the group. Nobody finds a wrong tone without being asked."""
        steps = self._steps_by_kind.get(group.kind or "")
        # A row's state does not tell whether a step without an oracle has its labels.
        if not steps or not steps <= self._steps_with_oracles:
            return self.labelled.rows
        return frozenset(pk for pk, answer in self._answers.items() if answer.steps & steps)

    @cached_property
    def _steps_by_kind(self) -> dict[str, set[str]]:
        steps: dict[str, set[str]] = defaultdict(set)
        for answer in self._answers.values():
            for step, spellings in answer.kinds.items():
                for name in self.names.present_names(spellings):
                    steps[name].add(step)
        return steps

    @cached_property
    def _steps_with_oracles(self) -> set[str]:
        return {step for spec in self.dataset.catalogue.oracles.values() for step in spec.steps}

    @property
    def covers_several_questions(self) -> bool:
        return len({step for answer in self._answers.values() for step in answer.steps}) > 1

    @property
    def groups(self) -> list[Group]:
        return [*self.kinds, self.without_kind, self.labelled]

    @cached_property
    def versions(self) -> dict[str, frozenset[int]]:
        """The labelled answers of each RAG version, in the order of import."""
        rows: dict[str, set[int]] = defaultdict(set)
        for row_id, answer in self._answers.items():
            rows[answer.rag_version].add(row_id)
        return {version: frozenset(of_version) for version, of_version in rows.items()}

    @property
    def outside_sample(self) -> int:
        """The labelled answers that someone picked, which may be unlike the rest."""
        grid = self._analysis.grids[0]
        return len(self.labelled.rows.intersection(grid.rows[~grid.in_sample].tolist()))

    def key_today(self, key: str) -> str:
        """A link to a kind keeps working after the kind is renamed or merged."""
        if not key.startswith(KIND):
            return key
        return KIND + self.names.present_name(key.removeprefix(KIND))

    def _load_answers(self) -> Iterator[tuple[int, LabelledAnswer]]:
        catalogue, rule = self.dataset.catalogue, rule_of(self.dataset)
        oracles_with_kinds = {
            oracle
            for oracle, spec in catalogue.oracles.items()
            if any(verdicts_with_kinds(catalogue.steps[step]) for step in spec.steps)
        }
        distinct: dict[str, LabelledAnswer] = {}  # Most answers are alike, and share one record.
        for state, rag_version in self._load_states():
            oracles = {name: value for name, value in state.oracles.items() if not is_rated(name)}
            specs = (spec for oracle, spec in catalogue.oracles.items() if oracle in oracles)
            steps = {step for spec in specs for step in spec.steps}.union(state.kinds)
            if state.verdicts and None not in state.verdicts:  # It may have no claim that counts.
                steps.add(Step.SUPPORT)
            if steps:
                is_bad_by_any = any(
                    is_bad(rule, oracle, oracles[oracle], state.verdicts)
                    for oracle in oracles_with_kinds.intersection(oracles)
                )
                answer = LabelledAnswer(rag_version, state.kinds, is_bad_by_any, steps)
                yield state.pk, distinct.setdefault(repr(answer), answer)

    def _load_states(self) -> Iterator[tuple[RowState, str]]:
        """The states of the analysis's rows, each with its RAG version."""
        row_ids = np.sort(self._analysis.grids[0].rows)
        for start in range(0, len(row_ids), ROWS_AT_ONCE):
            yield from self._states_of(row_ids[start : start + ROWS_AT_ONCE].tolist())

    def _states_of(self, row_ids: list[int]) -> list[tuple[RowState, str]]:
        states_of_dataset = RowState.objects.of(self.dataset)
        stored = states_of_dataset.filter(pk__in=among(row_ids), is_blank=False, exclusion="")
        listed = stored.order_by("pk").values_list(
            "pk", "oracles", "verdicts", "kinds", "row__rag_version"
        )
        states = [
            (RowState(pk=pk, oracles=oracles, verdicts=verdicts, kinds=kinds), version)
            for pk, oracles, verdicts, kinds, version in listed
        ]
        if not self._analysis.scope.blind:
            return states
        labels = load_labels(self.dataset, {state.pk: state.verdicts for state, _ in states})
        blind = {pk: of_row.blind[0] for pk, of_row in labels.items() if of_row.blind}
        return [(blind.get(state.pk, state), version) for state, version in states]
