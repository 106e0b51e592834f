"""Chooses the one step that brings a dataset closest to a signed decision."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.http import urlencode

from evalapp.comparison.report.decision.next_steps import Action
from evalapp.dataset_home.counts import Counts
from evalapp.dataset_home.decisions import Decisions
from evalapp.judging.models import Run
from evalapp.stats.decision import State
from labeling.datasets.models import Dataset


@dataclass(frozen=True)
class NextStep:
    reason: str
    button: str
    url: str


def step_before_a_decision(dataset: Dataset, counts: Counts, run: Run | None) -> NextStep | None:
    """None once there are both labels and scores. `run` is one that has not finished."""
    if not counts.included:
        upload = f"{reverse('upload')}?{urlencode({'dataset': dataset.name})}"
        reason = "Every row is excluded." if counts.rows else "This dataset has no rows yet."
        return NextStep(reason, "Import a file", upload)
    if not counts.has_labels:
        return _first_labels(dataset, counts)
    if counts.scored:
        return None
    if run:
        is_running = run.state == Run.State.RUNNING
        reason = "The answers are being scored." if is_running else "The scoring is paused."
        return NextStep(reason, "Open the run", _page("run", dataset, run.pk))
    reason = "No answer has a usable score yet. Have a judge score them."
    return NextStep(reason, "Score the answers", _page("runs", dataset))


def step_for_decisions(dataset: Dataset, counts: Counts, decisions: Decisions) -> NextStep:
    decide = _page("compare", dataset)
    if stale := [signed.signature for signed in decisions.signed if signed.reasons]:
        same_rows = stale[0].calibration.scope.as_query() | {"oracle": stale[0].oracle}
        url = f"{decide}?{urlencode(same_rows)}"
        return NextStep("A signed decision has gone stale.", "Decide again", url)
    if decisions.latest is None or not decisions.is_settled:
        return NextStep("There are labels and scores to compare.", "See the decision", decide)
    if step := _for_an_own_question(dataset, decisions):
        return step
    # A lead who has signed a metric that is not ready is still told what would help.
    if ready := [kept.signature for kept in decisions.signed if kept.signature.state == State.USE]:
        url = _page("decision_signed", dataset, ready[0].pk)
        return NextStep("The decision is signed. Put its gate in CI.", "Get the gate command", url)
    advised = decisions.latest.next_step
    if advised.action == Action.SIGN:
        return NextStep("A metric is ready to gate your releases.", "Review and sign", decide)
    if advised.action == Action.LABEL and counts.waiting:
        reason = f"It is too early to tell which metric can gate a release. {advised.advice}"
        return NextStep(reason, "Label more rows", _page("label", dataset))
    return NextStep("No metric is ready to gate a release yet.", "See why, and what to do", decide)


def _for_an_own_question(dataset: Dataset, decisions: Decisions) -> NextStep | None:
    """Each question has a decision of its own, which that of another must not hide."""
    signed = {kept.signature.oracle for kept in decisions.signed}
    unsigned = [own for own in decisions.of_own_questions if own.board.figures.oracle not in signed]
    for decision in unsigned:
        if decision.next_step.action == Action.SIGN:
            query = urlencode({"oracle": decision.board.figures.oracle})
            url = f"{_page('compare', dataset)}?{query}"
            return NextStep(f"A metric is ready for “{decision.question}”", "Review and sign", url)
    first = decisions.latest
    if first and first.next_step.action == Action.SIGN and first.board.figures.oracle not in signed:
        return None
    for decision in unsigned:
        figures = decision.board.figures
        if figures.mean.n and not figures.pins:
            reason = f"People have answered “{decision.question}”, and no judge has yet."
            url = reverse("compare_judge", args=[dataset.pk, figures.oracle])
            return NextStep(reason, "Draft its judge", url)
    return None


def _first_labels(dataset: Dataset, counts: Counts) -> NextStep:
    if counts.waiting:
        reason = "Label some answers, so that there is something to check the scores against."
        return NextStep(reason, "Label answers", _page("label", dataset))
    if counts.disputed or counts.flagged:
        reason = "The rows that are left wait for a lead's decision."
        return NextStep(reason, "Open the disputes", _page("disputes", dataset))
    reason = "No answer has a label that scores can be checked against, and none is in the queue."
    return NextStep(reason, "See the rows", _page("rows", dataset))


def _page(name: str, dataset: Dataset, *ids: int) -> str:
    return reverse(name, args=[dataset.pk, *ids])
