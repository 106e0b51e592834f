"""The routes that list, add, edit, retire and restore a dataset's own questions."""

from ninja import Query, Router, Status
from pydantic import StrictBool, StrictInt

from evalapp.api.access import ApiRequest
from evalapp.api.errors import Refusal
from evalapp.api.shapes import Document, Input
from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.own_questions import changing
from evalapp.own_questions.describing import QuestionDetail, detail_of, list_questions
from evalapp.snapshots.reading import as_of
from labeling.oracle.own_questions import (
    Guidelines,
    Key,
    OwnQuestion,
    Per,
    QuestionText,
    Scale,
    YesNo,
)
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Own questions"])


class QuestionList(Document):
    questions: list[QuestionDetail]


class QuestionQuery(Input):
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""


class NewQuestion(Input):
    key: Key
    text: QuestionText
    guidelines: Guidelines = ""
    scale: Scale = Scale.YES_NO
    per: Per = Per.ROW
    good: YesNo = YesNo.YES
    """Of yes and no. Of the marks from 1 to 5, 5 is best."""


class QuestionEdit(Input):
    """What is left out stays as it is."""

    text: QuestionText | None = None
    guidelines: Guidelines | None = None
    scale: Scale | None = None
    per: Per | None = None
    good: YesNo | None = None
    same_meaning: StrictBool = False
    """Only the words are mended, so the version and its labels are kept."""
    seen_version: StrictInt | None = None
    """The edit is refused if the question is no longer at this version."""


class DraftedJudge(Document):
    key: str
    version: int
    spec: str
    """Put it among the `metrics` of a run."""
    evaluation_steps: list[str]
    rubric: list[str]
    evaluation_params: list[str]


class Restoring(Input):
    version: StrictInt | None = None
    """Go back to this version, whose labels then count again."""


@dataset_router.get("/questions", response=QuestionList)
def list_own_questions(request: ApiRequest, query: Query[QuestionQuery]) -> QuestionList:
    """With the retired ones, as `evalapp question list --json` prints them."""
    with as_of(request.dataset, query.snapshot) as dataset:
        return QuestionList(questions=list_questions(dataset))


@dataset_router.post("/questions", response={201: QuestionDetail, 200: QuestionDetail})
def add_own_question(request: ApiRequest, body: NewQuestion) -> Status[QuestionDetail]:
    """Rows that are labelled already return to the queue for it. The same again gives 200."""
    was_there = body.key in request.dataset.catalogue.questions
    question = changing.add_question(request.dataset, **body.model_dump())
    return Status(200 if was_there else 201, detail_of(request.dataset, question))


@dataset_router.get("/questions/{key}", response=QuestionDetail)
def get_own_question(request: ApiRequest, key: str) -> QuestionDetail:
    return detail_of(request.dataset, _question_or_404(request, key))


@dataset_router.get("/questions/{key}/judge", response=DraftedJudge)
def get_question_judge(request: ApiRequest, key: str) -> Json:
    """The GEval that is drafted from the question's text and guidelines. Nothing is run."""
    return draft_judge(request.dataset.catalogue, _question_or_404(request, key)).as_json()


@dataset_router.patch("/questions/{key}", response=QuestionDetail)
def edit_own_question(request: ApiRequest, key: str, body: QuestionEdit) -> QuestionDetail:
    """Makes a new version, unless `same_meaning` is set. Labels stay with their version."""
    _question_or_404(request, key)
    edited = changing.edit_question(request.dataset, key, **body.model_dump(exclude_none=True))
    return detail_of(request.dataset, edited)


@dataset_router.post("/questions/{key}/retire", response=QuestionDetail)
def retire_own_question(request: ApiRequest, key: str) -> QuestionDetail:
    """Nobody is asked it any more. Its labels and its oracle stay."""
    _question_or_404(request, key)
    return detail_of(request.dataset, changing.retire_question(request.dataset, key))


@dataset_router.post("/questions/{key}/restore", response=QuestionDetail)
def restore_own_question(request: ApiRequest, key: str, body: Restoring) -> QuestionDetail:
    """Asks a retired question again, or goes back to another version of a question."""
    _question_or_404(request, key)
    restored = changing.restore_question(request.dataset, key, body.version)
    return detail_of(request.dataset, restored)


def _question_or_404(request: ApiRequest, key: str) -> OwnQuestion:
    if key not in request.dataset.catalogue.questions:
        raise Refusal(404, "key", "The dataset has no question with this key.")
    return request.dataset.catalogue.questions[key]
