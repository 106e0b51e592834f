"""A threshold for the error that the lead can bear, and how it does on other questions."""

import shlex
from dataclasses import asdict, dataclass, field
from typing import Any

from evalapp.comparison.board import Line
from evalapp.comparison.inference.figures import only
from evalapp.comparison.inference.releases import Release, release
from evalapp.comparison.inference.thresholds import (
    Error,
    Errors,
    curve,
    errors_at,
    recommend,
    rows_to_show,
)
from evalapp.comparison.models import Calibration
from evalapp.filters import figure, percent
from labeling.audit.log import Kind, record
from labeling.errors import InputError

LOCAL_WARNING = (
    "This pin's judge is local, a small English classifier for trying the product. "
    "Do not gate a release on it."
)


@dataclass(frozen=True)
class Proposal:
    sentence: str
    threshold: float | None = None  # None if there is none to recommend
    error: Error | None = None  # None if the threshold was given
    tolerance: float | None = None
    chosen_on: Errors | None = None
    measured: Errors | None = None  # on questions that had no part in the choice
    blind: Errors | None = None  # the last of those two, against the blind labels
    warnings: list[str] = field(default_factory=list)
    rule: str = ""  # for the gate
    release: Release | None = None  # what that rule would do

    @property
    def advice(self) -> str:
        if not (found := self.release):
            return ""
        return (
            f"On {found.rows:,} questions, that would block {percent(found.blocks_good)} of "
            f"releases as good as the labelled rows, and {percent(found.blocks_worse)} of those in "
            "which a further tenth of the answers is bad. Requiring it of every row would block "
            f"{percent(found.every_row_blocks_flawless)} of releases without one bad answer."
        )


def propose(line: Line, error: Error, tolerance: float) -> Proposal:
    if not 0.0001 <= tolerance < 1:
        raise InputError("The share that you can bear is at least 0.01%, and under 100%.")
    grid = line.board.grid
    choosing = curve(only(grid.chooses, line.scores), grid.bad)
    if (chosen := recommend(choosing, error, tolerance)) is None:
        return Proposal(
            _why_none(choosing, error, tolerance),
            None,
            error,
            tolerance,
            warnings=warnings_for(line),
        )
    others = only(~grid.chooses, line.scores)
    measured, warnings = errors_at(others, grid.bad, chosen.threshold), warnings_for(line)
    if (measured.of(error).value or 0) > tolerance:
        warnings.append(
            f"On the other questions the {error.words} exceed {percent(tolerance)}. "
            "Label more rows before you rely on it."
        )
    other = next(one for one in Error if one != error)
    if (measured.of(other).value or 0) > 0.5:
        warnings.append(f"The price is high: {percent(measured.of(other).value)} of {other.words}.")
    return Proposal(
        f"{_told(measured)}, on questions that did not choose it.",
        *(chosen.threshold, error, tolerance, chosen, measured),
        blind=errors_at(others, grid.blind_bad, chosen.threshold) if line.figures.blind else None,
        warnings=warnings,
        **_for_the_gate(line, chosen.threshold),
    )


def by_hand(line: Line, threshold: float) -> Proposal:
    grid = line.board.grid
    found = errors_at(line.scores, grid.bad, threshold)
    return Proposal(
        f"{_told(found)}, on all labelled rows.",
        threshold,
        chosen_on=found,
        blind=errors_at(line.scores, grid.blind_bad, threshold) if line.figures.blind else None,
        warnings=warnings_for(line),
        **_for_the_gate(line, threshold),
    )


def _for_the_gate(line: Line, threshold: float) -> dict[str, Any]:
    grid = line.board.grid
    found = release(errors_at(line.scores, grid.bad, threshold), len(set(grid.questions)))
    if found is None or threshold < 0:
        return {}
    return {"rule": f"{line.pin.spec}>={threshold:g} on {found.share}%", "release": found}


def gate_command(line: Line) -> str:
    """What holds a release to the saved threshold, for pasting into a shell."""
    if not (rule := line.calibration and line.calibration.figures.get("rule")):
        return ""
    judge = [] if line.pin.is_external else ["--judge", line.pin.judge]
    return shlex.join(["evalapp", "gate", line.board.dataset.name, *judge, "--require", rule])


def save(line: Line, proposal: Proposal, author: str) -> Calibration:
    if proposal.threshold is None:
        raise InputError(f"There is no threshold to save. {proposal.sentence}")
    board, figures = line.board, asdict(proposal) | {"advice": proposal.advice}
    board.dataset.require_open()
    said = f"Saved the threshold {proposal.threshold:g} for pin {line.pin.short}."
    record(Kind.DECISION, said, board.dataset, author)
    return Calibration.objects.create(
        dataset=board.dataset,
        pin=line.pin,
        threshold=figures.pop("threshold"),
        error=figures.pop("error") or "",
        tolerance=figures.pop("tolerance"),
        figures=figures
        | {
            "oracle": board.found.oracle,
            "oracle_name": board.found.name,
            "bad_answer": board.found.bad_answer,
            "scope": asdict(board.analysis.scope),
        },
        author=author,
    )


def _told(errors: Errors) -> str:
    passed, blocked = errors.bad_passed, errors.good_blocked
    return (
        f"The threshold {errors.threshold:g} passes {passed.count or 0:,} of {passed.n:,} bad "
        f"answers and blocks {blocked.count or 0:,} of {blocked.n:,} good ones"
    )


def _why_none(choosing: list[Errors], error: Error, tolerance: float) -> str:
    have, need = choosing[0].of(error).n if choosing else 0, rows_to_show(tolerance)
    if have < need:
        return (
            f"Too few labels to tell. Showing {percent(tolerance)} takes {need:,} scored "
            f"{error.among} in the half of the questions that chooses, and it has {have:,}. "
            "Label and score more rows, or bear a larger share."
        )
    best = choosing[-1 if error == Error.BAD_PASSED else 0]
    found = best.of(error)
    return (
        f"No threshold keeps {error.words} within {percent(tolerance)}. Even at "
        f"{figure(best.threshold)} they are {found.count:,} of {found.n:,}, which may be as much "
        f"as {percent(found.interval and found.interval[1])}. Bear a larger share, or try "
        "another pin."
    )


def warnings_for(line: Line) -> list[str]:
    found, grid = line.board.found, line.board.grid
    warnings = [LOCAL_WARNING] * line.pin.is_local
    if line.pin.is_external:
        warnings.append(
            "These scores were imported, so evalapp cannot score new rows under this pin."
        )
    if found.mean_range:
        warnings.append(
            "Disputed rows are left out, and they tend to be the hard ones. Settle them."
        )
    if failed := int((grid.failed[line.number] & (grid.sampled(grid.bad) >= 0)).sum()):
        warnings.append(
            f"Labelled rows without a usable score, and so in neither error: {failed:,}."
        )
    return warnings
