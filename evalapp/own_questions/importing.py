"""Stores the questions and versions that an import brings, and takes them back with its undo."""

from collections.abc import Iterable

from evalapp.own_questions.in_files import FileQuestions
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset, Row
from labeling.oracle.own_questions import OwnQuestion, step_of_version

# For each question that a file lists, how many versions the dataset had before and after.
Brought = dict[str, list[int]]


def add_questions(dataset: Dataset, questions: FileQuestions) -> tuple[Brought, list[str]]:
    """Returns what it did, and warnings. The caller holds the dataset's lock.

    An import changes nothing about what the annotators of stored rows are asked. So no row has to
    be settled again.
    """
    has_rows = Row.objects.of(dataset).exists()
    stored, merged = questions.of_dataset.questions, dict(questions.merged)
    brought, warnings = {}, []
    for in_file in questions.of_file.questions.values():
        namesake = questions.of_dataset.question_named(in_file.key)
        key = (namesake or in_file).key
        brought[key] = [len(stored[key].versions) if namesake else 0, len(merged[key].versions)]
        version = questions.stored_version(in_file)
        if namesake and version != namesake.version:
            warnings.append(
                f"The file asks {key} in the words of version {version}, and this dataset in those "
                f"of version {namesake.version}. Labels on version {version} are kept, and count "
                "only if a lead restores that version"
            )
        elif not namesake and has_rows and not in_file.retired:
            merged[key] = merged[key].model_copy(update={"retired": True})
            warnings.append(
                f"The question {key} came with the file. Its labels count, but it is retired, so "
                "that no row returns to the queue. Restore it to have annotators answer it"
            )
    _save(dataset, merged.values())
    return brought, warnings


def remove_questions(dataset: Dataset, brought: Brought) -> Brought:
    """Call it under the dataset's lock, once the import's labels are gone.

    It returns those that stay, since they have other labels or a lead has built on them.
    """
    dataset.refresh_from_db(fields=["own_questions"])
    questions = dict(dataset.catalogue.questions)
    staying = {}
    for key, (before, after) in brought.items():
        if key not in questions or before == after:
            continue
        if _is_in_use(dataset, questions[key], before, after):
            staying[key] = [before, after]
        elif before:
            versions = questions[key].versions[:before]
            questions[key] = questions[key].model_copy(update={"versions": versions})
        else:
            del questions[key]
    _save(dataset, questions.values())
    return staying


def _is_in_use(dataset: Dataset, question: OwnQuestion, before: int, after: int) -> bool:
    is_asked = question.version > before and not question.retired
    is_present_version = 0 < before < question.version
    if len(question.versions) != after or is_present_version:
        return True
    if is_asked and Row.objects.of(dataset).exists():
        return True
    steps = [step_of_version(question.key, number) for number in range(before + 1, after + 1)]
    return Label.objects.filter(row__dataset=dataset, step__in=steps).exists()


def _save(dataset: Dataset, questions: Iterable[OwnQuestion]) -> None:
    dataset.own_questions = [question.model_dump(mode="json") for question in questions]
    dataset.save(update_fields=["own_questions"])
