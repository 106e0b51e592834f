"""All the points on which one pin differs from the labels of one row, and their causes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from evalapp.comparison.disagreements.causes import NO_CAUSE, Cause
from evalapp.comparison.disagreements.matching import Json, Judged, Matched, Point, match, said_in
from evalapp.comparison.loading.labels import RowLabels
from evalapp.comparison.loading.results import Result
from evalapp.judging.metrics.declaration import Split, asks_the_judge
from evalapp.judging.models import Pin, Score
from evalapp.stats.tolerance import difference
from labeling.oracle.formulas import is_rated
from labeling.oracle.specs import itemised_steps
from labeling.oracle.steps import Step, Verdict


@dataclass(frozen=True)
class Explainer:
    pin: Pin
    oracle: str

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Those on which the pin gives verdicts as the labels do."""
        metric = self.pin.metric
        if not metric or not asks_the_judge(self.pin.options):
            return ()
        is_paired_otherwise = self.oracle != metric.oracle and not is_rated(self.oracle)
        return () if is_paired_otherwise else itemised_steps(metric.oracle)

    @cached_property
    def lenient(self) -> bool:
        return self.pin.unsupported_passes

    def matched(
        self, result: Result, labels: RowLabels, findings: dict[int, Json]
    ) -> list[Matched]:
        own = findings.get(result.score_id, {})
        gold = findings.get(result.gold.score_id) if result.gold and result.gold.is_usable else None
        return [match(one, _ours(one, labels, own), own, gold, self.lenient) for one in self.steps]

    def points(self, result: Result, matched: Iterable[Matched]) -> list[Point]:
        if not result.is_usable:
            return [Point(Cause.NO_USABLE_SCORE)]
        if (error := result.error) is None:
            return []
        found = [] if is_rated(self.oracle) else [p for one in matched for p in one.points()]
        if found or not error:
            return found
        gap = result.gap
        cause = Cause.DEFINITION if gap.definition else NO_CAUSE
        if rest := difference(error, gap.definition or 0):
            # With every verdict as labelled, the judge must have counted the claims otherwise.
            was_split = gap.definition is not None and self.pin.split == Split.CLAIMS
            cause |= Cause.EXTRACTION if was_split else Cause.HIGHER if rest > 0 else Cause.LOWER
        return [Point(cause)]

    def has_other_claims(self, findings: Json, other: "Explainer", other_findings: Json) -> bool:
        """Whether two pins' claims or verdicts differ. The other's stand in for the labels."""
        for step in set(self.steps) & set(other.steps):
            as_labels = [
                (said.claim, Verdict.SUPPORTED if said.passes else Verdict.CONTRADICTED)
                for said in said_in(step, other_findings, other.lenient)
            ]
            if any(match(step, as_labels, findings, None, self.lenient).points()):
                return True
        return False


def causes(result: Result, points: Sequence[Point]) -> Cause:
    found = reduce(or_, (point.cause for point in points), NO_CAUSE)
    if result.error == 0:
        return found | Cause.SAME_SCORE if found else found
    return found | Cause.DEFINITION if result.gap.definition else found


def load_findings(results: Iterable[Result]) -> dict[int, Json]:
    """By score, for a batch of rows. The requests and replies stay unread."""
    ids = [pk for one in results for pk in (one.score_id, one.gold and one.gold.score_id) if pk]
    scores = Score.objects.filter(pk__in=ids, transcript__isnull=False).order_by()
    return dict(scores.values_list("pk", "transcript__findings"))


def _ours(step: Step, labels: RowLabels, findings: Json) -> Judged:
    if step != Step.RELEVANCE:
        return labels.judged(step)
    verdicts = labels.settled.get(step) or [None] * len(findings.get("chunk_verdicts", ()))
    return [(f"Chunk {rank}", verdict) for rank, verdict in enumerate(verdicts, 1)]
