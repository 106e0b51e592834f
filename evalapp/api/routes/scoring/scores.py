"""Routes that list a dataset's scores, and give one score with all that its judge said."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.scoring.pins import PinSummary, pin_summary
from evalapp.api.shapes import Id, Phrase, Tokens
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.models import Job, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned, error_text
from evalapp.judging.scores.latest import with_latest_flag
from evalapp.judging.scores.missing import missing_fields_of
from evalapp.judging.scores.used_pins import pin_in
from labeling.annotation.labels.exposure import saw_scores
from labeling.datasets.access import check_version
from labeling.errors import blaming
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Scores"])


class ScoreSummary(PinSummary):
    """One pin on one row. It never changes: asking again adds another."""

    id: int
    row_id: int
    row_key: str
    """The row's id in your files."""
    rag_version: str | None
    run: int | None
    """That stored it. Null if it was imported."""
    returned: Returned
    value: float | None
    """As the framework returned it. It is usable only if the outcome is `scored`."""
    outcome: Outcome
    missing_fields: list[str]
    """What the row lacked, such as `reference`, if the outcome is `missing_field`."""
    gold: bool
    """Of a gold run: the verdict step on the labelled claims."""
    latest: bool
    """Whether it counts. False once a later score replaces it or the reference that it read has
    changed, and for a provider's failure on a row that the judge had already judged."""
    reused: bool
    tokens: Tokens
    cost: float | None
    seconds: float | None
    time: datetime


class ScoreDetail(ScoreSummary):
    findings: Findings
    """The judge's claims and verdicts."""
    error: str | None
    exchanges: list[Json]
    """Every request and reply."""


class ScoreQuery(Paging):
    pin: Phrase = ""
    """Its id, or its spec if only one pin has that."""
    outcome: Outcome | None = None
    rag_version: Name = ""
    row_id: Id | None = None
    run: Id | None = None
    """The scores that this run ended with, also the earlier ones that it reused."""
    gold: bool | None = None
    latest: bool | None = None


@dataset_router.get("/scores", response=Page[ScoreSummary])
def list_scores(request: ApiRequest, query: Query[ScoreQuery]) -> Page[Json]:
    """Every attempt. A report counts those with `latest=true&gold=false`, on rows not excluded.

    Labels that you later give to the listed rows are marked not blind.
    """
    scores = _filtered_scores(request, query)
    return paginate(scores, query, lambda on_page: _reveal(request, on_page))


@dataset_router.get("/scores/{int:score_id}", response=ScoreDetail)
def get_score(request: ApiRequest, score_id: Id) -> Json:
    """With all that the judge said. Labels that you later give to its row are marked not blind."""
    score = get_or_404(_scores(request), "score_id", score_id)
    [summary] = _reveal(request, [score])
    transcript = score.transcript or Transcript()
    return summary | {
        "findings": transcript.findings,
        "error": error_text(score.outcome, transcript.error) or None,
        "exchanges": transcript.exchanges,
    }


def _scores(request: ApiRequest) -> QuerySet[Score]:
    scores = Score.objects.filter(dataset=request.dataset, row__imported_by__published=True)
    return (
        with_latest_flag(scores)
        .select_related("row")
        .defer("row__question", "row__answer", "row__reference", "row__contexts")
        .prefetch_related("pin")
    )


def _filtered_scores(request: ApiRequest, query: ScoreQuery) -> QuerySet[Score]:
    filters = query.model_dump(include={"outcome", "row_id", "latest"}, exclude_none=True)
    if query.gold is not None:
        filters["is_gold"] = query.gold
    if query.run is not None:
        filters["pk__in"] = Job.objects.filter(run=query.run).values("score")
    if query.pin:
        with blaming("pin"):
            filters["pin"] = pin_in(request.dataset, query.pin)
    if query.rag_version:
        with blaming("rag_version"):
            filters["row__rag_version"] = check_version(request.dataset, query.rag_version)
    return _scores(request).filter(**filters)


def _reveal(request: ApiRequest, scores: list[Score]) -> Iterator[Json]:
    """Summarises the scores, and records that the caller is no longer blind to their rows."""
    saw_scores(request.user, {score.row_id for score in scores})
    pins = {pin: pin_summary(request.dataset, pin) for pin in {score.pin for score in scores}}
    return (_summary(score, pins[score.pin]) for score in scores)


def _summary(score: Score, of_pin: Json) -> Json:
    return {
        **vars(score),
        **of_pin,
        "row_key": score.row.key,
        "rag_version": score.row.rag_version or None,
        "run": score.run_id,
        "missing_fields": missing_fields_of(score),
        "gold": bool(score.gold),
        "tokens": {"input": score.input_tokens, "output": score.output_tokens},
        "time": score.created,
    }
