"""Matches the own questions that a file lists, and that its labels name, with a dataset's.

A file numbers the versions of a question as the dataset that it came from did. Here each of them
is found among the stored versions, or is added after them, so no label answers other words.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from evalapp.own_questions.keys import require_not_built_in
from labeling.annotation.exchange.records import LabelledRow, LabelRecord
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue, catalogue_of
from labeling.oracle.own_questions import (
    MAX_QUESTIONS,
    MAX_VERSIONS,
    OwnQuestion,
    QuestionVersion,
    folded,
    key_and_version,
    step_of_version,
)
from labeling.oracle.steps import StepSpec
from labeling.text.storable import Json

AnyRow = TypeVar("AnyRow", bound=LabelledRow)


def stored_questions(dataset_name: str) -> list[Json]:
    """Empty for a dataset that the import has yet to make."""
    named = Dataset.objects.filter(name=dataset_name.strip())
    return named.values_list("own_questions", flat=True).first() or []


def question_keys(dataset_name: str) -> list[str]:
    return [question["key"] for question in stored_questions(dataset_name)]


class FileQuestions:
    """It reads no database, so a process that only parses files can use it."""

    def __init__(self, stored: Sequence[Json], in_file: Sequence[OwnQuestion] = ()) -> None:
        if len({folded(question.key) for question in in_file}) < len(in_file):
            raise InputError("dataset_questions: two questions have the same key")
        self.of_dataset = catalogue_of((), stored)
        self.of_file = Catalogue((), in_file)
        self.merged = dict(self.of_dataset.questions)
        self._stored_step_by_file_step: dict[str, str] = {}
        for question in in_file:
            self._merge(question)
        if len(self.merged) > MAX_QUESTIONS:
            raise InputError(f"a dataset has at most {MAX_QUESTIONS} questions of its own")
        self._catalogue = Catalogue((), list(self.merged.values()))

    def _merge(self, question: OwnQuestion) -> None:
        namesake = self.of_dataset.question_named(question.key)
        if namesake is None:
            require_not_built_in(question.key)
        versions = list(namesake.versions) if namesake else []
        key = (namesake or question).key
        taken: set[int] = set()
        for number, version in enumerate(question.versions, 1):
            stored_number = _number_among(versions, version, taken)
            if stored_number is None:
                versions.append(version)
                stored_number = len(versions)
            taken.add(stored_number)
            file_step = step_of_version(question.key, number)
            self._stored_step_by_file_step[file_step] = step_of_version(key, stored_number)
        if len(versions) > MAX_VERSIONS:
            raise InputError(f"the question {key} would have more than {MAX_VERSIONS} versions")
        self.merged[key] = (namesake or question).model_copy(update={"versions": versions})

    def step_of(self, name: str, version: int | None = None) -> str:
        """The stored step for a label that names this question and, perhaps, this version."""
        key = name.partition("@")[0]
        if self.of_file.question_named(key):
            return self._stored_step_by_file_step[self.of_file.step_named(name, version)]
        try:
            return self.of_dataset.step_named(name, version)
        except InputError as error:
            cure = "" if self.of_dataset.question_named(key) else ". Add the question first"
            raise InputError(str(error).rstrip(".") + cure) from error

    def assumed_versions(self, named: Iterable[tuple[str, int | None]]) -> Iterator[str]:
        """Warns of labels that name no version of a question which has several."""
        steps = {self.step_of(name) for name, version in named if not (version or "@" in name)}
        for key, version in sorted(map(key_and_version, steps)):
            if len(self.merged[key].versions) > 1:
                yield (
                    f"The labels on {key} were taken to answer version {version}: "
                    f"“{self.merged[key].versions[version - 1].text}”. If they answer another, "
                    "undo this import, and restore that version or give their `question_version`"
                )

    def spec_of(self, name: str, version: int | None = None) -> StepSpec:
        return self._catalogue.steps[self.step_of(name, version)]

    def check(self, row: LabelledRow) -> None:
        """Checks the row's labels on own questions. The record has checked the others itself."""
        if any(label.is_own for label in row.every_label()):
            row.check_labels(self._own_spec)

    def _own_spec(self, label: LabelRecord) -> StepSpec | None:
        return self.spec_of(label.step, label.question_version) if label.is_own else None

    def bound(self, row: AnyRow) -> AnyRow:
        """Gives each label the step under which it is stored. Do it once, just before storing."""
        row.change_labels(self._bound_label)
        return row

    def _bound_label(self, label: LabelRecord) -> LabelRecord:
        if not label.is_own:
            return label
        return label.model_copy(update={"step": self.step_of(label.step, label.question_version)})

    def stored_version(self, question: OwnQuestion) -> int:
        """The number, in the dataset, of the version that the file has as its present one."""
        return key_and_version(self._stored_step_by_file_step[question.step])[1]


def _number_among(
    versions: Sequence[QuestionVersion], sought: QuestionVersion, taken: set[int]
) -> int | None:
    """Finds the version that was made at the same moment, or else the latest with the same words.

    Two versions of a file never become one, even if a lead has given them the same words.
    """
    free = {number: version for number, version in enumerate(versions, 1) if number not in taken}
    for number, version in free.items():
        if sought.created and version.created == sought.created and version.has_form_of(sought):
            return number
    alike = [number for number, version in free.items() if version.asks_the_same_as(sought)]
    return max(alike, default=None)
