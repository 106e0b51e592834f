"""Names the fields that a row lacked, for the scores whose outcome is `missing_field`.

A score's stored error names them, as in "The row has no answer and no chunks." The row itself
cannot be asked, since it may have been given a reference since.
"""

import re
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from evalapp.filters import spaced
from evalapp.judging.models import Job, Score
from evalapp.judging.outcomes import MEANING, Outcome
from labeling.annotation.labels.ledger import in_batches

# By the field's name in a file of rows. Only a gold run needs claims.
_FIELDS_IN_WORDS = {
    "question": "question",
    "answer": "answer",
    "contexts": "chunks",
    "reference": "reference",
    "claims": "settled claims",
    "tool_calls": "tool calls",
    "tool_names": "tool names",
    "tool_arguments": "tool arguments",
    "expected_tools": "expected tools",
    "expected_arguments": "expected arguments",
}


def fields_named_in(*errors: str | None) -> list[str]:
    text = " ".join(filter(None, errors))
    return [name for name, words in _FIELDS_IN_WORDS.items() if re.search(rf"\bno {words}\b", text)]


def missing_fields(results: QuerySet[Score] | QuerySet[Job]) -> list[str]:
    """Every field that one of these scores or jobs lacked."""
    lacking = results.filter(outcome=Outcome.MISSING_FIELD).order_by()
    return fields_named_in(*lacking.values_list("transcript__error", flat=True).distinct())


def missing_fields_by_score(outcomes: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    """Takes the id and the outcome of each score. Only those that lacked a field are returned."""
    score_ids = [score_id for score_id, outcome in outcomes if outcome == Outcome.MISSING_FIELD]
    fields: dict[int, list[str]] = {}
    for batch in in_batches(score_ids):
        errors = Score.objects.filter(pk__in=batch).values_list("pk", "transcript__error")
        fields |= {score_id: fields_named_in(error) for score_id, error in errors}
    return fields


def missing_fields_of(score: Score) -> list[str]:
    if score.outcome != Outcome.MISSING_FIELD or score.transcript is None:
        return []
    return fields_named_in(score.transcript.error)


def lack_in_words(fields: Sequence[str]) -> str:
    """Such as "no reference", or "no chunks or reference". Empty if nothing is lacking."""
    return "no " + " or ".join(_FIELDS_IN_WORDS[name] for name in fields) if fields else ""


def outcome_in_words(outcome: str, fields: Sequence[str] = ()) -> str:
    """For a page: "invalid JSON", or "no reference"."""
    return lack_in_words(fields) if outcome == Outcome.MISSING_FIELD and fields else spaced(outcome)


def outcome_with_fields(outcome: str, fields: Sequence[str] = ()) -> str:
    """For a command, whose reader may search for the outcome's name."""
    if outcome == Outcome.MISSING_FIELD and fields:
        return f"{outcome}: {lack_in_words(fields)}"
    return outcome


def meaning_of(outcome: str, fields: Sequence[str] = ()) -> str:
    if outcome == Outcome.MISSING_FIELD and fields:
        return f"The row has {lack_in_words(fields)}, which the metric needs. No judge was asked."
    return MEANING[Outcome(outcome)]
