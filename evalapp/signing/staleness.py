"""Whether a signed decision still holds, and why not.

More labels and scores do not make it stale by themselves, but only if they change what it says.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.deciding.aims import aims_of, describe_aims
from evalapp.comparison.deciding.figures import candidate_of
from evalapp.comparison.models import Calibration, Signature
from evalapp.comparison.report.board import Line
from evalapp.comparison.report.decision.statement import STATE_WORDS, Decision
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.wording import rates_in_words
from evalapp.comparison.snapshots.changes import changes_since
from evalapp.judging.pins.successors import judge_for
from evalapp.judging.pins.titles import plain_title
from evalapp.stats.decision import measure
from labeling.datasets.models import Dataset
from labeling.errors import InputError


@dataclass(frozen=True)
class Signed:
    signature: Signature
    reasons: list[str]  # why it is stale; empty while it holds
    is_checked: bool  # False while a worker has yet to analyse today's labels and scores
    changes: list[str] = field(default_factory=list)  # since its snapshot, stale or not


def signed_decisions(dataset: Dataset) -> list[Signed]:
    """The latest of each oracle, newest first."""
    return [check(signature) for signature in latest_signatures(dataset)]


def latest_signatures(dataset: Dataset) -> list[Signature]:
    signatures = Signature.objects.filter(dataset=dataset).select_related("calibration__pin")
    latest = {signature.oracle: signature for signature in signatures}
    return sorted(latest.values(), key=lambda kept: -kept.pk)


def check(
    signature: Signature,
    *,
    wait: bool = False,
    may_analyse: bool = True,
    lists_changes: bool = True,
) -> Signed:
    """Unless it may wait, it leaves the analysis of a large dataset to a worker.

    Without `may_analyse`, it only reads an analysis that is already made. Without
    `lists_changes`, it goes by the analysis alone, and compares no row with the snapshot.
    """
    if signature != Signature.latest_of(signature.dataset, signature.oracle):
        return Signed(signature, ["A later decision has been signed."], is_checked=True)
    reasons = list(_changed_settings(signature))
    changes = _changes_since_signing(signature) if lists_changes else []
    if lists_changes and not changes:
        return Signed(signature, reasons, is_checked=True)
    dataset, scope = signature.dataset, signature.calibration.scope
    try:
        find = caching.get_or_request if may_analyse else caching.look_up
        cached = find(dataset, scope)
        analysis = cached.analysis if cached.is_current else None
        if analysis is None and wait:
            analysis = caching.current(dataset, scope)
    except InputError as error:  # Its slice has no rows any more.
        return Signed(signature, [*reasons, str(error)], is_checked=True, changes=changes)
    if analysis:
        reasons += _changed_figures(signature, analysis)
    return Signed(signature, reasons, is_checked=analysis is not None, changes=changes)


def _changes_since_signing(signature: Signature) -> list[str]:
    """Leaves out thresholds, since signing itself saved one just after it took the snapshot."""
    changes = changes_since(signature.snapshot)
    before = replace(changes.before, thresholds=changes.after.thresholds)
    return replace(changes, before=before).phrases


def _changed_settings(signature: Signature) -> Iterator[str]:
    dataset, saved = signature.dataset, signature.calibration
    if signature.is_superseded:
        yield "Another threshold has been saved for its metric."
    if (aims := aims_of(dataset)) != saved.aims:
        yield f"The aims are now to {describe_aims(aims)}."
    if not saved.pin.is_external and judge_for(dataset, saved.pin) is None:
        yield "Its judge or its framework has changed, so new answers would get other scores."


def _changed_figures(signature: Signature, analysis: Analysis) -> Iterator[str]:
    saved = signature.calibration
    line = Report(signature.dataset, analysis).lines.get(saved.pin_id)
    if line is None:
        yield "Its metric is hidden, or has no score any more."
        return
    if outdated := line.board.why_outdated:
        yield f"Its metric {outdated}."
        return
    if line.board.figures.oracle != signature.oracle:
        yield "Its metric is now compared with other labels."
        return
    if line.has_bad_answer_changed:
        yield f"A bad answer is now {line.board.figures.bad_answer}."
    if line.direction != saved.direction:
        yield f"A {line.direction} score of its metric is now taken as better."
        return
    if saved.pk in analysis.figures.stale_thresholds:
        yield "The rows that chose its threshold now give another one, so its gate refuses to run."
    yield from _changed_state(signature, saved, line)
    chosen = Decision(line.board).line
    if chosen and chosen.pin != line.pin:
        yield f"Today's choice would be {plain_title(chosen.pin, signature.dataset_id)}."


def _changed_state(signature: Signature, saved: Calibration, line: Line) -> Iterator[str]:
    """Measures the signed threshold, by the signed aims, on today's labels and scores."""
    grid = line.board.grid
    assert saved.aims
    today = measure(candidate_of(grid, line.number), saved.threshold, grid.chooses, saved.aims)
    if today.state != signature.state:
        rates = rates_in_words(today.bad_caught, today.good_blocked)
        yield f"By today's labels and scores it is “{STATE_WORDS[today.state]}”: it {rates}."
