"""The gate of a signed decision, as a command and as a file."""

from dataclasses import dataclass, replace

from evalapp.comparison.analysis.staleness import why_stale
from evalapp.comparison.declines.phrases import phrases_of
from evalapp.comparison.models import Signature
from evalapp.comparison.report.gate_plan import GatePlan, gate_command, rule_text, stored_plan
from evalapp.gate import config
from evalapp.gate.checks import Allowance
from evalapp.gate.gating import Gate
from evalapp.gate.requirements import resolve
from evalapp.gate.rules import CALIBRATED, parse_rule
from evalapp.judging.pins.judges import judge_named
from evalapp.judging.pins.successors import judge_for
from labeling.errors import InputError


@dataclass(frozen=True)
class SignedGate:
    command: str | None = None
    file: str | None = None  # the text of a file for `evalapp gate --config`
    plan: GatePlan | None = None  # what the command asks of a release
    why_missing: str = ""  # why it has no command, or no file


def gate_of(signature: Signature) -> SignedGate:
    """Its rule says `calibrated`, not the number, so the gate notices a stale threshold."""
    saved = signature.calibration
    if signature.is_superseded:
        return SignedGate(why_missing="The gate would not use this threshold any more.")
    if stale := why_stale(saved):
        return SignedGate(why_missing=stale)
    if (plan := stored_plan(saved)) is None:
        return SignedGate(why_missing="No rule for a gate follows from these rows.")
    command = gate_command(saved.dataset, saved.pin, saved.direction, CALIBRATED, plan)
    if not command:
        return SignedGate(why_missing="No judge here gives the scores that were signed any more.")
    gate = SignedGate(command, plan=plan)
    try:
        return replace(gate, file=_file_text(signature, plan))
    except InputError as error:  # A recorded judge cannot judge new answers.
        return replace(gate, why_missing=str(error))


def _file_text(signature: Signature, plan: GatePlan) -> str:
    saved = signature.calibration
    dataset, pin = saved.dataset, saved.pin
    judge_name = None if pin.is_external else judge_for(dataset, pin)
    rule = parse_rule(rule_text(dataset, pin, saved.direction, CALIBRATED, plan))
    requirement = resolve(rule, judge_named(judge_name) if judge_name else None, dataset)
    requirement.check_direction(pin)
    allowance = Allowance(share=plan.allow_unscored / 100)
    return config.as_text(Gate([requirement], allowance, decline_phrases=phrases_of(dataset)))
