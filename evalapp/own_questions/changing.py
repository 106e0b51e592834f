"""Adds, edits, retires and restores a dataset's own questions.

Each function returns the question as it then stands, and doing any of them twice changes nothing.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from evalapp.own_questions.keys import require_free_key
from labeling.annotation.labels.ledger import with_present_settings
from labeling.annotation.leading.actions import mark_stale, settle_stale_rows_of
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming, fault_message
from labeling.oracle.own_questions import (
    MAX_QUESTIONS,
    MAX_VERSIONS,
    OwnQuestion,
    QuestionVersion,
    Scale,
)

AnyModel = TypeVar("AnyModel", bound=BaseModel)


def question_in(dataset: Dataset, key: str) -> OwnQuestion:
    if question := dataset.catalogue.question_named(key):
        return question
    known = ", ".join(dataset.catalogue.questions) or "none"
    raise InputError(f"{dataset} has no question {key[:60]!r}. It has: {known}.").at("key")


def add_question(dataset: Dataset, key: str, **fields: Any) -> OwnQuestion:
    """`fields` are those of a `QuestionVersion`. Labelled rows return to the queue for it."""
    first = _checked(QuestionVersion, created=timezone.now(), **fields)
    new = _checked(OwnQuestion, key=key.strip(), versions=[first])

    def add() -> OwnQuestion:
        namesake = dataset.catalogue.questions.get(new.key)
        if namesake is None:
            _require_room_for(dataset, new.key)
            return new
        if namesake.retired:
            words = (
                f"{dataset} has a retired question {new.key}. Restore it, or choose another key."
            )
            raise InputError(words).at("key")
        if not namesake.current.asks_the_same_as(first):
            words = f"{dataset} already has a question {new.key}. Edit it, or choose another key."
            raise InputError(words).at("key")
        return namesake

    return _change(dataset, add, "Added")


def _require_room_for(dataset: Dataset, key: str) -> None:
    require_free_key(dataset, key)
    if len(dataset.own_questions) >= MAX_QUESTIONS:
        raise InputError(f"A dataset has at most {MAX_QUESTIONS} questions of its own.")


def edit_question(
    dataset: Dataset,
    key: str,
    *,
    same_meaning: bool = False,
    seen_version: int | None = None,
    **fields: Any,
) -> OwnQuestion:
    """Makes a new version, unless the lead says that the new words have the same meaning.

    `fields` are those of a `QuestionVersion` that change. `seen_version` is the version that the
    lead started from, so that they do not undo another lead's edit unawares.
    """

    def edit() -> OwnQuestion:
        question = question_in(dataset, key)
        kept = question.current.model_dump()
        if fields.get("scale") == Scale.ONE_TO_FIVE:  # Marks have no good answer to keep.
            del kept["good"]
        edited = _checked(QuestionVersion, **(kept | fields))
        if edited.asks_the_same_as(question.current):
            return question
        if seen_version not in (None, question.version):
            raise InputError(
                f"Someone has changed the question meanwhile. It is now at version "
                f"{question.version}: {question.current.text}"
            ).at("seen_version")
        return _reworded(question, edited) if same_meaning else _with_new_version(question, edited)

    return _change(dataset, edit, "Reworded" if same_meaning else "Changed the meaning of")


def _reworded(question: OwnQuestion, edited: QuestionVersion) -> OwnQuestion:
    if not edited.has_form_of(question.current):
        raise InputError(
            "Only the text and the guidelines can change and keep their meaning. Another scale, "
            "unit or good answer makes a new version."
        ).at("same_meaning")
    versions = list(question.versions)
    versions[question.version - 1] = edited
    return question.model_copy(update={"versions": versions})


def _with_new_version(question: OwnQuestion, edited: QuestionVersion) -> OwnQuestion:
    versions = [*question.versions, edited.model_copy(update={"created": timezone.now()})]
    if len(versions) > MAX_VERSIONS:
        raise InputError(f"A question has at most {MAX_VERSIONS} versions. Add a new question.")
    return question.model_copy(update={"versions": versions, "version": len(versions)})


def retire_question(dataset: Dataset, key: str) -> OwnQuestion:
    """No row waits for it any longer. Its labels and its oracle stay."""

    def retire() -> OwnQuestion:
        return question_in(dataset, key).model_copy(update={"retired": True})

    return _change(dataset, retire, "Retired")


def restore_question(dataset: Dataset, key: str, version: int | None = None) -> OwnQuestion:
    """Asks it again. With a version it goes back to that one, whose labels then count again."""

    def restore() -> OwnQuestion:
        question = question_in(dataset, key)
        wanted = question.version if version is None else version
        with blaming("version"):
            dataset.catalogue.step_named(question.key, wanted)
        return question.model_copy(update={"retired": False, "version": wanted})

    return _change(dataset, restore, "Restored")


def _change(dataset: Dataset, changed: Callable[[], OwnQuestion], action: str) -> OwnQuestion:
    """Calls `changed` under the dataset's lock, once the dataset has its present questions."""
    dataset.require_open()
    with transaction.atomic():
        lock_dataset(dataset.pk)
        dataset.own_questions = with_present_settings(dataset).own_questions
        question = changed()
        if question.model_dump(mode="json") not in dataset.own_questions:
            _store(dataset, dataset.catalogue.questions | {question.key: question})
            name = f"{question.key}, version {question.version}"
            record(Kind.SETTING, f"{action} the question {name}: {question.current.text}", dataset)
    settle_stale_rows_of(dataset)
    return question


def _store(dataset: Dataset, questions: dict[str, OwnQuestion]) -> None:
    """The caller holds the dataset's lock, and settles the stale rows after the commit."""
    before = dataset.catalogue
    dataset.own_questions = [question.model_dump(mode="json") for question in questions.values()]
    dataset.save(update_fields=["own_questions"])
    after = dataset.catalogue
    if (before.present_steps, before.asked_steps) != (after.present_steps, after.asked_steps):
        mark_stale(dataset)


def _checked(model: type[AnyModel], **fields: Any) -> AnyModel:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        # Our own messages are whole sentences, but pydantic's do not say which field they mean.
        field = "" if fault["type"] == "value_error" else f"{fault['loc'][0]}: "
        raise InputError(field + fault_message(fault)).at(*fault["loc"]) from error
