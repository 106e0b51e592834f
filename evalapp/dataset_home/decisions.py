"""Today's decision and the signed ones, as far as they are known without a wait."""

from dataclasses import dataclass
from datetime import datetime

from evalapp.comparison.analysis import caching
from evalapp.comparison.report.board import Board
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from evalapp.signing.staleness import Signed, check, latest_signatures
from labeling.datasets.models import Dataset


@dataclass(frozen=True)
class Decisions:
    latest: Decision | None  # None until the first analysis is done
    read: datetime | None  # when its data was read
    is_current: bool
    signed: list[Signed]  # the latest of each oracle, newest first

    @property
    def of_own_questions(self) -> list[Decision]:
        """Today's decision on each of the team's own questions that is still asked."""
        if self.latest is None:
            return []
        dataset = self.latest.board.dataset
        asked = [key for key, own in dataset.catalogue.questions.items() if not own.retired]
        decisions = Report(dataset, self.latest.board.analysis).decisions
        return [decision for decision in decisions if decision.board.figures.oracle in asked]

    @property
    def is_settled(self) -> bool:
        return self.is_current and all(signed.is_checked for signed in self.signed)


def find_decisions(dataset: Dataset, row_count: int, *, may_analyse: bool) -> Decisions:
    """With `may_analyse`, a small dataset is analysed at once, and a large one by a worker."""
    find = caching.get_or_request if may_analyse else caching.look_up
    cached = find(dataset, Scope())
    # A small dataset is compared with each snapshot, which may spare it the wait for an analysis.
    is_small = row_count <= caching.SMALL
    signed = [
        check(signature, may_analyse=may_analyse, lists_changes=is_small)
        for signature in latest_signatures(dataset)
    ]
    latest = Decision(Board(dataset, cached.analysis, 0)) if cached.analysis else None
    return Decisions(latest, cached.read, cached.is_current, signed)


def are_coming(dataset: Dataset, since: datetime) -> bool:
    """Whether a worker has yet to deliver an analysis that `find_decisions` asked for then."""
    scopes = [Scope(), *(signature.calibration.scope for signature in latest_signatures(dataset))]
    return any(caching.is_coming(dataset, scope, since) for scope in scopes)
