from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from ninja import Query, Router

from evalapp.api.access import Call
from evalapp.api.errors import one_of
from evalapp.api.paging import Page, Paging, page
from evalapp.api.routes.pins import PinSummary, pin_summary
from evalapp.api.shapes import Id, Json, Phrase, Tokens
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.models import Job, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned, error_text
from evalapp.judging.scores.latest import with_latest_flag
from evalapp.judging.scores.used_pins import pin_in
from labeling.annotation.labels.exposure import saw_scores
from labeling.datasets.access import check_version
from labeling.errors import blaming
from labeling.text.storable import Name

of_a_dataset = Router(tags=["Scores"])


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


@of_a_dataset.get("/scores", response=Page[ScoreSummary])
def list_scores(request: Call, query: Query[ScoreQuery]) -> Page[Json]:
    """Every attempt. A report counts those with `latest=true&gold=false`, on rows not excluded.

    Labels that you later give to the listed rows are marked not blind.
    """
    return page(_wanted(request, query), query, lambda found: _shown(request, found))


@of_a_dataset.get("/scores/{int:score_id}", response=ScoreDetail)
def get_score(request: Call, score_id: Id) -> Json:
    """With all that the judge said. Labels that you later give to its row are marked not blind."""
    score = one_of(_scores(request), "score_id", score_id)
    (summary,), said = _shown(request, [score]), score.transcript or Transcript()
    error = error_text(score.outcome, said.error) or None
    return summary | {"findings": said.findings, "error": error, "exchanges": said.exchanges}


def _scores(request: Call) -> QuerySet[Score]:
    scores = Score.objects.filter(dataset=request.dataset, row__imported_by__published=True)
    return (
        with_latest_flag(scores)
        .select_related("row")
        .defer("row__question", "row__answer", "row__reference", "row__contexts")
        .prefetch_related("pin")
    )


def _wanted(request: Call, query: ScoreQuery) -> QuerySet[Score]:
    wanted = query.model_dump(include={"outcome", "row_id", "latest"}, exclude_none=True)
    if query.gold is not None:
        wanted["is_gold"] = query.gold
    if query.run is not None:
        wanted["pk__in"] = Job.objects.filter(run=query.run).values("score")
    if query.pin:
        with blaming("pin"):
            wanted["pin"] = pin_in(request.dataset, query.pin)
    if query.rag_version:
        with blaming("rag_version"):
            wanted["row__rag_version"] = check_version(request.dataset, query.rag_version)
    return _scores(request).filter(**wanted)


def _shown(request: Call, scores: list[Score]) -> Iterator[Json]:
    saw_scores(request.user, {score.row_id for score in scores})
    return map(_summary, scores)


def _summary(score: Score) -> Json:
    return {
        **vars(score),
        **pin_summary(score.pin),
        "row_key": score.row.key,
        "rag_version": score.row.rag_version or None,
        "run": score.run_id,
        "gold": bool(score.gold),
        "tokens": {"input": score.input_tokens, "output": score.output_tokens},
        "time": score.created,
    }
