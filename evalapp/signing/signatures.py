"""Signs a decision: takes a snapshot, saves the threshold, and logs who signed in which state."""

from dataclasses import replace
from itertools import count

from django.db import transaction
from django.utils import timezone

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.staleness import why_stale
from evalapp.comparison.models import Signature
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from evalapp.comparison.trials import calibration
from evalapp.snapshots.models import Snapshot
from evalapp.snapshots.reading import NO_CHANGES, as_of
from evalapp.snapshots.taking import delete_snapshot, take_snapshot
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_CHANGED = (
    "Nothing was signed, because the decision has changed since you read it. "
    "Read it again, and then sign."
)


def sign(dataset: Dataset, scope: Scope, fingerprint: str, author: str) -> tuple[Signature, bool]:
    """Signs the decision with this fingerprint. Also says whether it was unsigned until now."""
    dataset.require_open()
    if scope.snapshot:
        raise InputError(NO_CHANGES)
    analysis = caching.current(dataset, scope)
    if signature := _decision_with(fingerprint, Report(dataset, analysis)).signature:
        return signature, False
    snapshot, version = _take_snapshot(dataset, author)
    try:
        with as_of(dataset, snapshot.name) as then:
            of_snapshot = replace(scope, snapshot=snapshot.name)
            if version == analysis.version:
                analysis = replace(analysis, scope=of_snapshot)
            else:  # A new analysis can take long, so it reads the snapshot and holds no lock.
                analysis = caching.current(then, of_snapshot)
        return _sign_snapshot(dataset, snapshot, analysis, fingerprint, author)
    finally:
        if not Signature.objects.filter(snapshot=snapshot).exists():
            delete_snapshot(snapshot, author)


@transaction.atomic
def _take_snapshot(dataset: Dataset, author: str) -> tuple[Snapshot, str]:
    """Also returns the version of the data once the snapshot is complete."""
    lock_dataset(dataset.pk)
    taken = set(Snapshot.objects.of(dataset).values_list("name", flat=True))
    stem = f"signed-{timezone.now():%Y-%m-%d}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    snapshot = take_snapshot(dataset, next(name for name in names if name not in taken), author)
    return snapshot, caching.data_version(dataset)


def _sign_snapshot(
    dataset: Dataset, snapshot: Snapshot, analysis: Analysis, fingerprint: str, author: str
) -> tuple[Signature, bool]:
    with as_of(dataset, snapshot.name) as then:
        decision = _decision_with(fingerprint, Report(then, analysis))
        line = decision.line
        assert line
        proposal = calibration.for_aims(line, decision.figures.aims)
        statement = decision.statement
    oracle = decision.board.figures.oracle
    with transaction.atomic():
        lock_dataset(dataset.pk)
        # Someone may have signed during the analysis, such as by the first of two clicks.
        latest = Signature.latest_of(dataset, oracle)
        if latest and latest.fingerprint == fingerprint and _has_usable_threshold(latest):
            return latest, False
        signature = Signature.objects.create(
            dataset=dataset,
            oracle=oracle,
            snapshot=snapshot,
            calibration=calibration.save(line, proposal, author),
            state=decision.figures.state,
            fingerprint=fingerprint,
            statement=statement,
            author=author,
        )
        message = (
            f"Signed a decision in the state {signature.state}, on the snapshot {snapshot}. "
            f"{decision.headline}"
        )
        record(Kind.DECISION, message, dataset, author)
    return signature, True


def _has_usable_threshold(signature: Signature) -> bool:
    return not signature.is_superseded and not why_stale(signature.calibration)


def _decision_with(fingerprint: str, report: Report) -> Decision:
    for decision in report.decisions:
        if decision.fingerprint != fingerprint:
            continue
        if decision.line is None:
            raise InputError(f"There is nothing to sign. {decision.headline}")
        return decision
    raise InputError(_CHANGED)
