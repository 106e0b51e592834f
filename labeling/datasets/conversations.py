"""Puts the turns of one conversation in one group, which shares a half and is resampled whole.

A group is named by the digest of the question that opened the conversation. So the same
conversation is one group in every RAG version, whatever id it has there. A row's group is fixed
when the row is stored, because a row that changed its half would measure what it had helped choose.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from labeling.datasets.models import Dataset, Row
from labeling.text.storable import digest

# Many different conversations open with one of these, so the next message counts as the opening.
_GREETING = re.compile(
    r"\W*(hi|hello|hey|good (morning|afternoon|evening)|hallo|guten (tag|morgen)|hola|bonjour"
    r"|salut|ciao|olá|oi|hej|hoi|cześć|merhaba|привет|здравствуйте|مرحبا|नमस्ते|你好|您好"
    r"|こんにちは|안녕하세요|/?start)( there)?\W*",
    re.IGNORECASE,
)


def question_digest(question: str) -> str:
    return digest(question)[:16]


def name_by_questions(user_messages: Sequence[str]) -> str:
    """A name for a conversation that has no id. From its second turn on, it stays the same."""
    return digest(_without_greetings(user_messages)[:2])[:10]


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
    if turns_by_conversation:
        stored = Row.objects.filter(dataset=dataset_id, conversation__in=turns_by_conversation)
        openings = stored.exclude(opening_digest="").values_list("conversation", "opening_digest")
        stored_openings = dict(openings.distinct())
        for conversation, turns in turns_by_conversation.items():
            opening_digest = stored_openings.get(conversation) or _opening_digest(turns)
            for row in turns:
                row.opening_digest = opening_digest
    _follow_stored_twins(dataset_id, new_rows)


def _opening_digest(turns: Sequence[Row]) -> str:
    asked = _without_greetings(text for row in turns for text in (*row.said_before, row.question))
    return question_digest(asked[0] if asked else turns[0].conversation)


def _without_greetings(user_messages: Iterable[str]) -> list[str]:
    return [text for text in user_messages if not _GREETING.fullmatch(text[:100])]


def _follow_stored_twins(dataset_id: int, new_rows: Sequence[Row]) -> None:
    """Where only one of two twins has a conversation, the stored one decides the half of both."""
    later_turns = [row for row in new_rows if row.unscored_context and row.said_before]
    if not later_turns:
        return
    questions = {row.question_digest for row in later_turns}
    asking = Row.objects.filter(dataset=dataset_id, question_digest__in=questions)
    if all(row.opening_digest for row in later_turns):
        asking = asking.filter(opening_digest="")
    openings: dict[tuple[str, object], str] = {}
    for twin in asking.only("key", "question_digest", "opening_digest", "unscored_context"):
        for sign in (twin.key, twin.said_before):
            openings.setdefault((twin.question_digest, sign), twin.opening_digest)
    for row in later_turns:
        for sign in (row.key, row.said_before):
            of_twin = openings.get((row.question_digest, sign))
            if of_twin is not None and not (of_twin and row.opening_digest):
                row.opening_digest = of_twin
                break
