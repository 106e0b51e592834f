"""Counts a dataset's rows, labels and scores. It reads no row's text and analyses nothing."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef

from evalapp.comparison.analysis.storage.memos import remembered
from evalapp.comparison.analysis.storage.versions import Kind, version_of
from evalapp.judging.models import Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import CURRENT
from labeling.annotation.models import Rating, RowState, Stage
from labeling.datasets.models import Dataset


@dataclass(frozen=True)
class Counts:
    """The numbers are those of rows. Only `rows` and `excluded` count the excluded ones."""

    rows: int
    excluded: int
    labelled: int
    waiting: int
    disputed: int
    flagged: int
    rated: int  # These have imported ratings, which can stand in for labels.
    scored: int  # These have a usable score from at least one pin.
    has_labels: bool  # whether any row has labels or ratings that a score can be checked against

    @property
    def included(self) -> int:
        return self.rows - self.excluded


def count_rows(dataset: Dataset) -> Counts:
    """The counts are stored, and each is made again only after a change that can move it."""
    version = version_of(dataset, Kind.ROWS, Kind.STATES, Kind.SCORES)
    return remembered(dataset, "counts", version, Counts, lambda: _count_anew(dataset))


def _count_anew(dataset: Dataset) -> Counts:
    # Ratings come with imports. So of all that annotators and leads do, only excluding a row moves
    # the two counts that are slow to make.
    rows_and_scores = version_of(dataset, Kind.ROWS, Kind.SCORES)
    states = RowState.objects.of(dataset)
    excluded = sorted(states.filter(stage=Stage.EXCLUDED).values_list("pk", flat=True))
    rated, scored = remembered(
        dataset,
        "rated and scored rows",
        (rows_and_scores, excluded),
        tuple[int, int],
        lambda: _count_rated_and_scored(dataset),
    )
    by_stage = _count_by_stage(dataset)
    # A row that is done is the likeliest to have an oracle, so those are looked at first.
    with_oracles = states.exclude(oracles={})
    stages = sorted(set(by_stage) - {Stage.EXCLUDED}, key=lambda stage: stage != Stage.DONE)
    return Counts(
        rows=by_stage.total(),
        excluded=by_stage[Stage.EXCLUDED],
        labelled=by_stage[Stage.DONE],
        waiting=by_stage[Stage.WAITING],
        disputed=by_stage[Stage.DISPUTED],
        flagged=by_stage[Stage.FLAGGED],
        rated=rated,
        scored=scored,
        has_labels=any(with_oracles.filter(stage=stage).exists() for stage in stages),
    )


def _count_by_stage(dataset: Dataset) -> Counter[str]:
    states = RowState.objects.filter(dataset=dataset)
    # Unless some rows are hidden, the queue's index answers this without reading a record.
    if dataset.imports.filter(published=False).exists():
        states = RowState.objects.of(dataset)
    return Counter(dict(states.values_list("stage").annotate(rows=Count("*"))))


def _count_rated_and_scored(dataset: Dataset) -> tuple[int, int]:
    included = RowState.objects.of(dataset).exclude(stage=Stage.EXCLUDED)
    rated = Rating.objects.filter(row=OuterRef("pk"))
    usable = Score.objects.filter(CURRENT, dataset=dataset, outcome=Outcome.SCORED, gold="")
    # If this named the dataset, SQLite would search the dataset's whole queue for each score.
    own_state = RowState.objects.filter(pk=OuterRef("row"), imported_by__published=True)
    is_included = Exists(own_state.exclude(stage=Stage.EXCLUDED))
    # Starting from the scores reads only the rows that have one, in about the order of storage.
    scored = usable.filter(is_included).values("row").distinct()
    return included.filter(Exists(rated)).count(), scored.count()
