"""Loads the score of each pin that counts on some rows, and puts it beside the row's oracle."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from evalapp.comparison.loading.bulk import among, batches
from evalapp.comparison.loading.gaps.parts import NO_GAP
from evalapp.comparison.loading.gaps.splitting import GoldRun, Splitter
from evalapp.comparison.loading.oracles import Reading
from evalapp.comparison.loading.results import Result
from evalapp.comparison.loading.source import LabelledRows
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import CURRENT, PinId, RowId, oldest_first

# These are the fields of `Result` that follow `row`, in its order.
_COLUMNS = ("pk", "returned", "value", "outcome", "input_tokens", "output_tokens", "cost")
_VALUE, _OUTCOME = _COLUMNS.index("value"), _COLUMNS.index("outcome")
_SCORED = Outcome.SCORED.value


class LatestScores:
    """One pin's scores that count, by row."""

    def __init__(self) -> None:
        self.ordinary: dict[RowId, list[Any]] = {}  # the values of _COLUMNS
        self.gold: dict[RowId, tuple[str, list[Any]]] = {}  # with the digest of the claims
        self.previous: dict[RowId, float | None] = {}

    def add_ordinary(self, row_id: RowId, score: list[Any], is_reused: bool) -> None:
        earlier = self.ordinary.get(row_id)
        # A reused score is a copy, so only asking again shows how the judge varies.
        if earlier and earlier[_OUTCOME] == _SCORED and not is_reused:
            self.previous[row_id] = earlier[_VALUE]
        self.ordinary[row_id] = score


def load_latest_scores(row_ids: Collection[RowId]) -> dict[PinId, LatestScores]:
    """Leaves out a pin that has nothing but gold runs on these rows."""
    by_pin: dict[PinId, LatestScores] = defaultdict(LatestScores)
    for batch in batches(row_ids):
        scores = Score.objects.filter(row__in=among(batch))
        for pin_id, row_id, gold_digest, is_reused, *score in oldest_first(
            scores, "gold", "reused", *_COLUMNS
        ):
            if gold_digest:
                by_pin[pin_id].gold[row_id] = gold_digest, score
            else:
                by_pin[pin_id].add_ordinary(row_id, score, is_reused)
    return {pin_id: latest for pin_id, latest in by_pin.items() if latest.ordinary}


def rows_of_outdated_scores(
    row_ids: Collection[RowId], latest: dict[PinId, LatestScores]
) -> list[RowId]:
    """A row is listed once for each pin that has scored it only against an earlier reference."""
    outdated: set[tuple[PinId, RowId]] = set()
    for batch in batches(row_ids):
        scores = Score.objects.filter(row__in=among(batch), gold="").exclude(CURRENT)
        outdated.update(scores.order_by().values_list("pin", "row"))
    return sorted(
        row_id
        for pin_id, row_id in outdated
        if pin_id not in latest or row_id not in latest[pin_id].ordinary
    )


def results_of(
    pin: Pin,
    reading: Reading,
    latest: LatestScores,
    labelled: LabelledRows,
    on_other_sources: set[RowId],
) -> list[Result]:
    """Gives each score its row's oracle, its gold run and the split of its gap."""
    splitter = Splitter(pin, reading)
    is_reversed = reading.is_reversed
    results = []
    for row_id, score in sorted(latest.ordinary.items()):
        row, labels = labelled.rows[row_id], labelled.labels[row_id]
        oracle = None if row_id in on_other_sources else row.oracles.get(reading.oracle)
        gold = None
        if row_id in latest.gold:
            claims, (gold_id, _, gold_value, gold_outcome, *_) = latest.gold[row_id]
            is_stale = splitter.is_stale(claims, oracle, labels)
            gold = GoldRun(gold_id, gold_value, gold_outcome, claims, is_stale)
        value = score[_VALUE]
        gap = NO_GAP
        if score[_OUTCOME] == _SCORED and value is not None and oracle is not None:
            gap = splitter.gap(oracle, labels, gold, value)
        previous = latest.previous.get(row_id)
        results.append(Result(row, *score, oracle, gap, gold, previous, is_reversed))  # type: ignore[call-arg]
    return results
