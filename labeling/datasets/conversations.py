"""Puts the turns of one conversation in one group, which shares a half and is resampled whole.

A group is named by the digest of the question that opened the conversation. So the same
conversation is one group in every RAG version, whatever id it has there. A row's group is fixed
when the row is stored, because a row that changed its half would measure what it had helped choose.
"""

from collections import defaultdict
from collections.abc import Sequence

from labeling.datasets.models import Dataset, Row
from labeling.text.storable import digest

# A shorter message is taken for a greeting, with which many different conversations open.
_SHORTEST_OPENING = 12  # in bytes of UTF-8, since some scripts say much in few characters


def question_digest(question: str) -> str:
    return digest(question)[:16]


def name_after_opening(user_messages: Sequence[str]) -> str:
    """A name for a conversation that has no id."""
    return question_digest(_opening_in(user_messages) or "\n".join(user_messages))[:10]


def conversations_by_row(dataset: Dataset) -> dict[int, str]:
    """For each row that is a turn of one, by its id."""
    turns = Row.objects.filter(dataset=dataset, conversation__gt="")
    return dict(turns.values_list("pk", "conversation"))


def group_turns(dataset_id: int, new_rows: Sequence[Row]) -> None:
    """Sets `opening_digest` on those of the unsaved rows that belong to a conversation."""
    turns_by_conversation: dict[str, list[Row]] = defaultdict(list)
    for row in new_rows:
        if row.conversation:
            turns_by_conversation[row.conversation].append(row)
    if not turns_by_conversation:
        return
    stored = Row.objects.filter(dataset=dataset_id, conversation__in=turns_by_conversation)
    openings = stored.exclude(opening_digest="").values_list("conversation", "opening_digest")
    stored_openings = dict(openings.distinct())
    for conversation, turns in turns_by_conversation.items():
        opening_digest = stored_openings.get(conversation) or _opening_digest(turns)
        for row in turns:
            row.opening_digest = opening_digest


def _opening_digest(turns: Sequence[Row]) -> str:
    messages = [text for row in turns for text in (*row.said_before, row.question)]
    return question_digest(_opening_in(messages) or turns[0].conversation)


def _opening_in(user_messages: Sequence[str]) -> str:
    return next((text for text in user_messages if len(text.encode()) >= _SHORTEST_OPENING), "")
