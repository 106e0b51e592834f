"""The routes with which a judge drafts questions from documents, for a team without a dataset."""

from datetime import datetime

from ninja import Query, Router, Status
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Document, Id, Phrase
from evalapp.files.models import Question, QuestionSet
from evalapp.files.question_sets import drafting
from evalapp.files.question_sets.views import MAX_QUESTIONS
from evalapp.judging.pins.judges import chat_judge_named
from labeling.errors import blaming
from labeling.text.storable import FilledName, Json, Text

router = Router(tags=["Question sets"])


class QuestionSetSummary(Document):
    id: int
    name: str
    created: datetime


class DraftedQuestion(Document):
    id: int
    text: str
    reference: str
    drafted_by: str
    accepted: bool
    edited: bool


class QuestionSetDetail(QuestionSetSummary):
    is_drafting: bool
    errors: list[str]
    """Why passages got no questions. Resuming tries those again."""
    questions: list[DraftedQuestion]


class NewQuestionSet(Body):
    name: FilledName
    documents: Text
    """With a line of three dashes between two documents. They are sent to the judge."""
    judge: FilledName
    questions: int = Field(default=20, ge=1, le=MAX_QUESTIONS)
    guidance: Phrase = ""


class DraftChange(Body):
    text: Text | None = None
    reference: Text | None = None
    accepted: bool | None = None


@router.get("/question-sets", response=Page[QuestionSetSummary])
def list_question_sets(request: ApiRequest, query: Query[Paging]) -> Page[QuestionSetSummary]:
    """Your own. Nobody else can see them."""
    return paginate(request.user.question_sets.all(), query, _summaries)


@router.post("/question-sets", response={201: QuestionSetDetail})
def start_question_set(request: ApiRequest, body: NewQuestionSet) -> Json:
    """Ask for the set until `is_drafting` is false. Until then, the same request gives this set."""
    with blaming("judge"):
        judge = chat_judge_named(body.judge)
    new = QuestionSet(owner=request.user, name=body.name, judge=judge, guidance=body.guidance)
    with blaming("documents"):
        return _detail(drafting.start(new, body.documents, body.questions))


@router.get("/question-sets/{int:set_id}", response=QuestionSetDetail)
def get_question_set(request: ApiRequest, set_id: Id) -> Json:
    return _detail(_own_set(request, set_id))


@router.post("/question-sets/{int:set_id}/stop", response=QuestionSetDetail)
def stop_question_set(request: ApiRequest, set_id: Id) -> Json:
    question_set = _own_set(request, set_id)
    drafting.stop(question_set)
    return _detail(question_set)


@router.post("/question-sets/{int:set_id}/resume", response=QuestionSetDetail)
def resume_question_set(request: ApiRequest, set_id: Id) -> Json:
    question_set = _own_set(request, set_id)
    drafting.resume(question_set)
    return _detail(question_set)


@router.patch("/question-sets/{int:set_id}/questions/{int:question_id}", response=DraftedQuestion)
def review_question(
    request: ApiRequest, set_id: Id, question_id: Id, body: DraftChange
) -> Question:
    """Only the keys that you send change. A question without a text cannot be accepted."""
    questions = Question.objects.filter(passage__question_set=_own_set(request, set_id))
    question = get_or_404(questions, "question_id", question_id)
    present = {name: getattr(question, name) for name in DraftChange.model_fields}
    drafting.review(question, **present | body.model_dump(exclude_none=True))
    return question


@router.delete("/question-sets/{int:set_id}", response={204: None})
def delete_question_set(request: ApiRequest, set_id: Id) -> Status[None]:
    _own_set(request, set_id).delete()
    return Status(204, None)


def _own_set(request: ApiRequest, set_id: int) -> QuestionSet:
    return get_or_404(request.user.question_sets.all(), "set_id", set_id)


def _summaries(sets: list[QuestionSet]) -> list[QuestionSetSummary]:
    return [QuestionSetSummary.model_validate(question_set) for question_set in sets]


def _detail(question_set: QuestionSet) -> Json:
    passages = list(question_set.passages.defer("text").prefetch_related("questions"))
    return vars(question_set) | {
        "is_drafting": any(passage.is_live for passage in passages),
        "errors": list(dict.fromkeys(passage.error for passage in passages if passage.error)),
        "questions": [question for passage in passages for question in passage.questions.all()],
    }
