"""Proposes a threshold for the error that a lead can bear, measures it, and saves it."""

import json
from dataclasses import asdict, dataclass, field, replace

from django.db import transaction

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.staleness import rows_that_choose, why_stale
from evalapp.comparison.analysis.storage.versions import data_version, outdate_analyses
from evalapp.comparison.models import Calibration
from evalapp.comparison.report.as_json import calibration_json
from evalapp.comparison.report.board import Line
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.gate_plan import (
    GatePlan,
    gate_command,
    plan_gate,
    rule_text,
    stored_plan,
)
from evalapp.comparison.scope import Scope
from evalapp.filters import figure, percent
from evalapp.judging.models import Pin
from evalapp.stats.aims import Aims, choose_threshold
from evalapp.stats.releases import Release
from evalapp.stats.thresholds import Error, Errors, fewest_rows_for, recommend
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import is_rated
from labeling.text.storable import Json

_UNPAIRED = "No labels say which answers are bad for this pin. Pair it with labels first."
# Two calibrations that agree in these fields are the same one.
_IDENTIFYING = ("threshold", "error", "tolerance", "figures", "chosen_from", "author")


@dataclass(frozen=True)
class Proposal:
    sentence: str
    threshold: float | None = None  # None if there is none to recommend
    error: Error | None = None  # with `tolerance`, if it was chosen to keep one error within that
    tolerance: float | None = None
    aims: Aims | None = None  # if it was chosen for both aims
    chosen_on: Errors | None = None
    measured: Errors | None = None  # on questions that had no part in the choice
    blind: Errors | None = None  # `measured`, or else `chosen_on`, against the blind labels
    warnings: list[str] = field(default_factory=list)
    rule: str = ""  # for the gate
    release: Release | None = None  # what that rule would do
    plan: GatePlan | None = None

    @property
    def has_threshold(self) -> bool:
        return self.threshold is not None


@dataclass(frozen=True)
class GateUsage:
    """The command that holds a release to a threshold, and what to know about it."""

    command: str  # empty if the pin cannot be run as it was
    advice: str


def line_of(dataset: Dataset, pin: Pin, scope: Scope) -> Line:
    """The pin's figures as they stand, even if it is hidden from the comparison."""
    line = Report(dataset, caching.current(dataset, scope, with_hidden=True)).lines.get(pin.pk)
    if line is None:
        raise InputError(f"{pin.name} has no score on these rows.")
    return line


def as_chosen(
    line: Line, bad_passed: float | None, good_blocked: float | None, threshold: float | None
) -> Proposal | None:
    """For a threshold of one's own, or else for the share of one error that one can bear."""
    if threshold is not None:
        return by_hand(line, threshold)
    if bad_passed is not None:
        return propose(line, Error.BAD_PASSED, bad_passed)
    if good_blocked is not None:
        return propose(line, Error.GOOD_BLOCKED, good_blocked)
    return None


def propose(line: Line, error: Error, tolerance: float) -> Proposal:
    if not 0.0001 <= tolerance < 1:
        raise InputError("The share that you can bear is at least 0.01%, and under 100%.")
    chooses = line.board.grid.chooses
    warnings = line.threshold_cautions
    choosing = line.labelled.among(chooses).curve()
    if (chosen := recommend(choosing, error, tolerance)) is None:
        is_unpaired = line.board.figures.is_unpaired
        why = _UNPAIRED if is_unpaired else _why_no_threshold(choosing, error, tolerance)
        return Proposal(why, error=error, tolerance=tolerance, warnings=warnings)
    measured = line.labelled.among(~chooses).errors_at(chosen.threshold)
    if (measured.of(error).value or 0) > tolerance:
        warnings.append(
            f"On the other questions the {error.words} exceed {percent(tolerance)}. "
            "Label more rows before you rely on it."
        )
    other = next(kind for kind in Error if kind != error)
    if (measured.of(other).value or 0) > 0.5:
        warnings.append(f"The price is high: {percent(measured.of(other).value)} of {other.words}.")
    proposal = _measure_choice(line, chosen.threshold)
    return replace(proposal, error=error, tolerance=tolerance, warnings=warnings)


def for_aims(line: Line, aims: Aims) -> Proposal:
    """The threshold that the decision would give this pin."""
    threshold = choose_threshold(line.labelled.among(line.board.grid.chooses), aims)
    if threshold is None:
        return Proposal("Too few labels to tell. It takes scored answers, good and bad.", aims=aims)
    return replace(_measure_choice(line, threshold), aims=aims, warnings=line.threshold_cautions)


def _measure_choice(line: Line, threshold: float) -> Proposal:
    chooses = line.board.grid.chooses
    measured = line.labelled.among(~chooses).errors_at(threshold)
    blindly = line.blindly_labelled.among(~chooses)
    proposal = Proposal(
        sentence=f"{_errors_in_words(measured)}, on questions that did not choose it.",
        threshold=threshold,
        chosen_on=line.labelled.among(chooses).errors_at(threshold),
        measured=measured,
        blind=blindly.errors_at(threshold) if line.figures.blind else None,
    )
    return _with_gate_plan(proposal, line, threshold)


def by_hand(line: Line, threshold: float) -> Proposal:
    errors = line.labelled.errors_at(threshold)
    proposal = Proposal(
        sentence=f"{_errors_in_words(errors)}, on all labelled rows.",
        threshold=threshold,
        chosen_on=errors,
        blind=line.blindly_labelled.errors_at(threshold) if line.figures.blind else None,
        warnings=line.threshold_cautions,
    )
    return _with_gate_plan(proposal, line, threshold)


def _with_gate_plan(proposal: Proposal, line: Line, threshold: float) -> Proposal:
    if (planned := plan_gate(line, threshold)) is None:
        return proposal
    plan, release = planned
    rule = rule_text(line.board.dataset, line.pin, line.direction, f"{threshold:g}", plan)
    return replace(proposal, rule=rule, release=release, plan=plan)


def gate_usage(line: Line, proposal: Proposal) -> GateUsage | None:
    if proposal.plan is None:
        return None
    return _gate_usage(line, f"{proposal.threshold:g}", proposal.plan)


def saved_gate_usage(line: Line) -> GateUsage | None:
    """Its rule says `calibrated`, not the number, so the gate notices a stale threshold."""
    if (saved := line.calibration) is None or line.staleness:
        return None
    if (plan := stored_plan(saved)) is None:
        if (planned := plan_gate(line, saved.threshold)) is None:
            return None
        plan = planned[0]
    return _gate_usage(line, "calibrated", plan)


def usage_to_show(line: Line, proposal: Proposal | None, *, is_saved: bool) -> GateUsage | None:
    return gate_usage(line, proposal) if proposal and not is_saved else saved_gate_usage(line)


def as_json(line: Line, proposal: Proposal | None, *, is_saved: bool) -> Json:
    usage = usage_to_show(line, proposal, is_saved=is_saved)
    return {
        "pin": line.pin.short,
        "bad_answer": line.board.figures.bad_answer,
        "curve": [asdict(errors) for errors in line.labelled.curve()],
        "proposal": proposal and asdict(proposal),
        "better": line.direction,
        "warnings": line.threshold_cautions,
        "gate": usage.command if usage and usage.command else None,
        "saved": calibration_json(line),
    }


def _gate_usage(line: Line, bar: str, plan: GatePlan) -> GateUsage:
    command = gate_command(line.board.dataset, line.pin, line.direction, bar, plan)
    return GateUsage(command, plan.advice)


def past_cautions(line: Line) -> list[str]:
    """The cautions that were stored with the saved threshold, and that do not stand today."""
    stored = line.calibration.figures.get("warnings", []) if line.calibration else []
    current = line.threshold_cautions
    return [caution for caution in stored if caution not in current]


@transaction.atomic
def save(line: Line, proposal: Proposal, author: str) -> Calibration:
    """Earlier thresholds stay on record. Saving the latest one again adds nothing."""
    if proposal.threshold is None:
        raise InputError(f"There is no threshold to save. {proposal.sentence}")
    board = line.board
    board.dataset.require_open()
    lock_dataset(board.dataset.pk)
    figures = asdict(proposal) | {
        "advice": proposal.plan.advice if proposal.plan else "",
        "oracle": board.figures.oracle,
        "oracle_name": board.figures.name,
        "bad_answer": board.figures.bad_answer,
        "direction": line.direction,
        "scope": asdict(replace(board.analysis.scope, ratings=is_rated(board.figures.oracle))),
    }
    if board.figures.is_own_question:
        figures["question"] = board.figures.question
    # The scope is for judging the threshold by today's labels, so the snapshot stands beside it.
    if snapshot := figures["scope"].pop("snapshot"):
        figures["snapshot"] = snapshot
    new = Calibration(
        dataset=board.dataset,
        pin=line.pin,
        threshold=figures.pop("threshold"),
        error=figures.pop("error") or "",
        tolerance=figures.pop("tolerance"),
        figures=json.loads(json.dumps(figures)),
        chosen_from=rows_that_choose(board.grid, line.number) if proposal.measured else None,
        author=author,
    )
    is_by_todays_data = board.analysis.version == data_version(board.dataset)
    if snapshot and not is_by_todays_data and (reason := why_stale(new)):
        raise InputError(
            f"Nothing was saved, since a gate goes by the dataset as it is today, and that has "
            f"changed since the snapshot {snapshot}. {reason}"
        )
    latest = Calibration.objects.filter(dataset=board.dataset, pin=line.pin).last()
    if latest and all(getattr(latest, name) == getattr(new, name) for name in _IDENTIFYING):
        return latest
    message = f"Saved the threshold {proposal.threshold:g} for pin {line.pin.short}"
    message += f" from the snapshot {snapshot}" if snapshot else ""
    message += f", in place of {latest.threshold:g}." if latest else "."
    record(Kind.DECISION, message, board.dataset, author)
    new.save()
    if not is_by_todays_data:  # It may be stale from the start, which no cached analysis knows.
        outdate_analyses(board.dataset)
    return new


def _errors_in_words(errors: Errors) -> str:
    passed, blocked = errors.bad_passed, errors.good_blocked
    return (
        f"The threshold {errors.threshold:g} passes {passed.count or 0:,} of {passed.n:,} bad "
        f"answers and blocks {blocked.count or 0:,} of {blocked.n:,} good ones"
    )


def _why_no_threshold(choosing: list[Errors], error: Error, tolerance: float) -> str:
    have = choosing[0].of(error).n if choosing else 0
    need = fewest_rows_for(tolerance)
    if have < need:
        return (
            f"Too few labels to tell. Showing {percent(tolerance)} takes {need:,} scored "
            f"{error.among} in the half of the questions that chooses, and it has {have:,}. "
            "Label and score more rows, or bear a larger share."
        )
    best = choosing[-1 if error == Error.BAD_PASSED else 0]
    lowest = best.of(error)
    return (
        f"No threshold keeps {error.words} within {percent(tolerance)}. Even at "
        f"{figure(best.threshold)} they are {lowest.count:,} of {lowest.n:,}, which may be as "
        f"much as {percent(lowest.interval and lowest.interval[1])}. Bear a larger share, or try "
        "another pin."
    )
