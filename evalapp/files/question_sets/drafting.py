"""A judge drafts questions and references, one passage at a time."""

from typing import NamedTuple

from django.db import transaction
from pydantic import BaseModel

from evalapp.files.models import Passage, Question, QuestionSet
from evalapp.files.question_sets.passages import share_out, split_into_passages
from evalapp.judging.endpoints.asking import Unusable, ask
from evalapp.judging.endpoints.exchanges import Call
from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.outcomes import BLOCKING, CannotRun
from evalapp.judging.pins.judges import endpoint_of
from evalapp.judging.pins.pricing import cost_at
from evalapp.work import leases
from evalapp.work.connections import release_connection
from evalapp.work.outages import retry_on_outage
from evalapp.work.tasks import TaskName, wake_for
from labeling import sql
from labeling.accounts.models import User
from labeling.errors import InputError
from labeling.text.storable import Text, make_storable

PROMPT = """\
Write questions to test a system that answers from the given passage's documents.

- Write as many as `questions` says, or fewer if the passage has too little to ask about.
- Ask as a user would who has never seen the passage. Do not mention it; name your subject.
- Each question asks about something else, and the passage alone answers it.
- Give each a reference: the full, correct answer, with nothing that the passage does not say.
- Keep to the passage's language, and follow `guidance` if there is any.

Reply with JSON only: {"questions": [{"question": "...", "reference": "..."}]}"""


class _Draft(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    question: Text
    reference: Text


class _Reply(BaseModel):
    questions: list[_Draft]


class _Result(NamedTuple):
    drafts: list[_Draft] = []
    error: str = ""
    stops_the_set: bool = False  # The other passages would fail in the same way.


@transaction.atomic
def start(question_set: QuestionSet, documents: str, questions: int) -> QuestionSet:
    """Saves the set, and queues a request for each passage that is to have questions.

    After a double click, it returns the set that the first click started.
    """
    texts = split_into_passages(documents)
    if not texts:
        raise InputError("The documents have no text.")
    requests = share_out(questions, texts)
    # The lock on the owner makes the second request of a double click wait for the first.
    sql.select(User, "id = %s", question_set.owner_id, lock=True)
    if twin := _live_twin(question_set, requests):
        return twin
    question_set.save()
    Passage.objects.bulk_create(
        Passage(question_set=question_set, text=text, wanted=wanted, state=Passage.State.QUEUED)
        for text, wanted in requests
    )
    wake_for(TaskName.QUESTIONS)
    return question_set


def _live_twin(question_set: QuestionSet, requests: list[tuple[str, int]]) -> QuestionSet | None:
    """An earlier set that asks for exactly the same, and is still being drafted."""
    namesakes = question_set.owner.question_sets.filter(
        name=question_set.name, judge=question_set.judge, guidance=question_set.guidance
    )
    for earlier in namesakes:
        passages = list(earlier.passages.all())
        is_same = [(passage.text, passage.wanted) for passage in passages] == requests
        if is_same and any(passage.is_live for passage in passages):
            return earlier
    return None


def stop(question_set: QuestionSet) -> None:
    """A request in flight still ends, since it is paid for."""
    question_set.passages.filter(state=Passage.State.QUEUED).update(state=Passage.State.HELD)


def resume(question_set: QuestionSet) -> None:
    held = question_set.passages.filter(state=Passage.State.HELD)
    held.update(state=Passage.State.QUEUED, error="", lapses=0)
    wake_for(TaskName.QUESTIONS)


def review(question: Question, *, text: str, reference: str, accepted: bool) -> None:
    text, reference = text.strip(), reference.strip()
    question.edited |= (text, reference) != (question.text, question.reference)
    question.text, question.reference = text, reference
    question.accepted = bool(text) and accepted
    question.save()


def a_passage_waits() -> bool:
    return leases.free_tasks(Passage).exists()


def draft_questions() -> None:
    while passage := leases.take(Passage):
        with leases.holding(passage):
            exchanges: list[Exchange] = []
            result = _draft(passage, exchanges)
            _store(passage, result, exchanges)


def _draft(passage: Passage, exchanges: list[Exchange]) -> _Result:
    if passage.lapses >= leases.MAX_LAPSES:
        return _Result(error=f"{passage.lapses} workers died or went silent on this passage.")
    question_set = passage.question_set
    try:
        endpoint = endpoint_of(question_set.judge, next_step="try again")
        call = Call("questions", endpoint, exchanges)
    except CannotRun as reason:
        return _Result(error=str(reason), stops_the_set=True)
    inputs = {
        "passage": passage.text,
        "questions": passage.wanted,
        "guidance": question_set.guidance,
    }
    # The judge may take minutes, and this thread needs no connection meanwhile.
    release_connection()
    reply = ask(call, PROMPT, inputs, _Reply)
    if isinstance(reply, Unusable):
        error = f"{reply.outcome}: {reply.message}"
        return _Result(error=error, stops_the_set=reply.outcome in BLOCKING)
    drafts = [draft for draft in reply.questions if draft.question]
    return _Result(drafts=drafts[: passage.wanted])


@retry_on_outage
@transaction.atomic
def _store(passage: Passage, result: _Result, exchanges: list[Exchange]) -> None:
    judge = passage.question_set.judge
    cost = cost_at(judge, exchanges)
    leases.update(
        passage,
        state=Passage.State.HELD if result.error else Passage.State.DONE,
        error=make_storable(result.error),
        cost=None if cost is None or passage.cost is None else passage.cost + cost,
    )
    Question.objects.bulk_create(
        Question(
            passage=passage, drafted_by=judge.model, text=draft.question, reference=draft.reference
        )
        for draft in result.drafts
    )
    if result.stops_the_set:
        stop(passage.question_set)
