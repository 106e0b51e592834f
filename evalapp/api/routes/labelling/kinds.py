"""The routes that count, rename and merge the kinds of error, and the one that searches notes."""

from datetime import datetime

from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.paging import Page, Paging
from evalapp.api.shapes import Body, Document, Input, Phrase
from evalapp.comparison.analysis import caching
from evalapp.comparison.kinds.summary import kinds_json
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from evalapp.snapshots.reading import as_of
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.leading import renaming
from labeling.annotation.leading.notes import find_notes, notes_json
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Kinds of error and notes"])


class AnswersOfVersion(Document):
    rag_version: str | None
    answers: int
    n: int
    """The answers of this version that were labelled on the kind's question."""


class CountedAnswers(Document):
    answers: int
    versions: list[AnswersOfVersion]


class CountedKind(CountedAnswers):
    name: str
    earlier_names: list[str]
    """Those that were renamed to it or merged into it."""
    labels: int
    """The labels that have it today, settled or not."""


class MissedAnswers(Document):
    """Counted among the sample's bad answers in the half that measures."""

    missed: int
    n: int
    """Those with a usable score."""
    interval: tuple[float, float] | None
    failed: int
    unscored: int


class MissedKind(MissedAnswers):
    name: str


class MissesOfPin(Document):
    pin: str
    name: str
    oracle: str
    threshold: float | None
    """Null if too few answers have both labels and scores to choose one."""
    threshold_is_saved: bool
    kinds: list[MissedKind]
    without_kind: MissedAnswers | None
    all_bad: MissedAnswers | None


class KindsOfError(Document):
    dataset: str
    model_labelled: bool
    summary: str
    cautions: list[str]
    labelled: CountedAnswers
    kinds: list[CountedKind]
    """The commonest first."""
    without_kind: CountedAnswers
    """The bad answers that have no kind."""
    pins: list[MissesOfPin]


class KindsQuery(Input):
    rag_version: Name = ""
    slice: Phrase = ""
    blind: bool = False
    ratings: bool | None = None
    snapshot: Name = ""


class NamedKind(Body):
    name: Name


class KindRename(NamedKind):
    to: Name


class KindMerge(NamedKind):
    into: Name


class KindChange(Document):
    message: str


class WrittenNote(Document):
    number: int
    row_id: int
    id: str
    """The row's id in your files."""
    rag_version: str | None
    author: str
    text: str
    time: datetime
    on: str
    """`label`, `decision`, `row`, `skip`, `flag` or `exclusion`."""
    step: str | None
    claim: str | None
    chunk: int | None
    verdict: str | None
    replaced: bool
    """A later label has replaced the one that has this note."""
    carried: bool


class NotesQuery(Paging):
    q: Name = ""
    """Words that the note must all hold, in any letter case."""


@dataset_router.get("/kinds", response=KindsOfError)
def count_kinds(request: ApiRequest, query: Query[KindsQuery]) -> Json:
    """As `evalapp kind list --json` prints them."""
    with as_of(request.dataset, query.snapshot) as dataset, caching.left_to_workers():
        analysis = caching.current(dataset, Scope.of(query.model_dump()))
        document, given_away = kinds_json(Report(dataset, analysis))
    saw_scores(request.user, given_away)
    return document


@dataset_router.post("/kinds/rename", response=KindChange)
def rename_kind(request: ApiRequest, body: KindRename) -> KindChange:
    """Giving a kind the name of another merges the two."""
    return KindChange(message=renaming.rename_kind(request.dataset, body.name, body.to))


@dataset_router.post("/kinds/merge", response=KindChange)
def merge_kind(request: ApiRequest, body: KindMerge) -> KindChange:
    """Counts one kind as another that is in use."""
    return KindChange(message=renaming.merge_kind(request.dataset, body.name, body.into))


@dataset_router.post("/kinds/split", response=KindChange)
def split_kind(request: ApiRequest, body: NamedKind) -> KindChange:
    """Takes back the rename or merge of an earlier name."""
    return KindChange(message=renaming.split_kind(request.dataset, body.name))


@dataset_router.get("/notes", response=Page[WrittenNote])
def list_notes(request: ApiRequest, query: Query[NotesQuery]) -> Page[Json]:
    """The notes on labels and rows, and the reasons that people gave, by their `number`."""
    found = sorted(find_notes(request.dataset, query.q), key=lambda note: note.number)
    later = [note for note in found if note.number > query.after]
    on_page = later[: query.limit]
    next_after = on_page[-1].number if len(later) > query.limit else None
    return Page(items=notes_json(on_page), count=len(found), next=next_after)
