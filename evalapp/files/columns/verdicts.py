"""Reads people's answers to a team's own questions from the columns that the user has mapped."""

import re
from collections.abc import Mapping
from typing import Any

from evalapp.files.columns.ratings import FAIL, NO, PASS, YES, mark_out_of_five, typed_word
from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.literals import parse_printed
from evalapp.files.formats.values import as_text, number_in
from labeling.annotation.exchange.records import LabelledRow, LabelRecord
from labeling.errors import InputError
from labeling.oracle.own_questions import YesNo
from labeling.oracle.steps import StepSpec, Verdict
from labeling.text.storable import MAX_NAME

_UNSURE = ("?", "not_sure", "unclear", "maybe")
_SEPARATOR = re.compile(r"[,;|\n]")


def add_labels(row: LabelledRow, key: str, step_spec: StepSpec, cells: Mapping[str, Any]) -> None:
    """`cells` are the row's, by column. Each column counts as one person, under its name."""
    for column, cell in cells.items():
        try:
            for place, verdict in enumerate(_verdicts_in(cell, step_spec, row)):
                if verdict:
                    label = LabelRecord(annotator=column[:MAX_NAME], step=key, verdict=verdict)
                    _attach(row, label, step_spec, place)
        except InputError as error:
            raise InputError(f"`{column}`: {error}") from error


def _attach(row: LabelledRow, label: LabelRecord, step_spec: StepSpec, place: int) -> None:
    # Each list is assigned anew, since masking copies only the fields that were set.
    if step_spec.part:
        claim = row.claims[place]
        claim.more_labels = [*claim.more_labels, label]
        return
    if step_spec.per_chunk:
        label = label.model_copy(update={"chunk": place})
    row.row_labels = [*row.row_labels, label]


def _verdicts_in(cell: Any, step_spec: StepSpec, row: LabelledRow) -> list[str | None]:
    """One verdict for the row, or one for each of its claims or chunks."""
    if step_spec.is_about_row:
        return [typed_verdict(cell, step_spec)]
    listed = parse_printed(cell) if isinstance(cell, str) else cell
    if not isinstance(listed, list):
        listed = _SEPARATOR.split(listed) if isinstance(listed, str) else [listed]
    verdicts = [typed_verdict(value, step_spec) for value in listed]
    needed = len(row.claims if step_spec.part else row.contexts)
    if any(verdicts) and len(verdicts) != needed:
        raise InputError(
            f"the question is asked of each {step_spec.unit}, of which this row lists {needed}. "
            f"List one answer for each, such as `yes, no`, and not {len(verdicts)}"
        )
    return verdicts


def typed_verdict(value: Any, step_spec: StepSpec) -> str | None:
    """What a person means by `Yes`, `y`, `TRUE`, `1` or `4.0`. None if they gave no verdict."""
    if is_blank(value):
        return None
    text = as_text(value)
    word = typed_word(text)
    try:
        number = number_in(value, is_cells=True)
    except ValueError:
        number = mark_out_of_five(word) if step_spec.is_scale else None
    else:
        if number is None:  # It is a word such as N/A.
            return None
    if number is not None and "%" not in text:
        word = f"{number:g}"
    if verdict := _verdicts_by_word(step_spec).get(word):
        return verdict
    raise InputError(f"{text[:40]!r} is not an answer. Use one of: {', '.join(step_spec.verdicts)}")


def _verdicts_by_word(step_spec: StepSpec) -> dict[str, str]:
    own_words = {verdict: verdict for verdict in step_spec.verdicts}
    if step_spec.is_scale:
        return own_words
    yes, no = {"1", *YES}, {"0", *NO}
    # Where no is the good answer, a tick or "pass" could mean either, and so is refused.
    if step_spec.good_verdict == YesNo.YES:
        yes, no = yes | PASS, no | FAIL
    return (
        own_words
        | dict.fromkeys(yes, YesNo.YES.value)
        | dict.fromkeys(no, YesNo.NO.value)
        | dict.fromkeys(_UNSURE, Verdict.UNSURE.value)
    )
