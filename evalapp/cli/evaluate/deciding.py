"""The command `decide`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from evalapp.cli.shared import findings
from evalapp.cli.shared.common import Commands, add_command, add_json, print_json, warn, write_text
from evalapp.cli.shared.scope import add_scope, scope_of, share
from evalapp.comparison.analysis import caching
from evalapp.comparison.deciding.aims import aims_of, describe_aims, set_aims
from evalapp.comparison.models import Signature
from evalapp.comparison.report.as_json import decision_json
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from evalapp.signing.as_json import signed_json
from evalapp.signing.signatures import sign
from evalapp.signing.signed_gate import gate_of
from evalapp.signing.staleness import Signed, check
from evalapp.snapshots.reading import NO_CHANGES, as_of
from labeling.audit.log import COMMAND_LINE
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "decide", decide)
    flag = parser.add_argument
    flag("dataset")
    flag("--oracle", metavar="NAME", help="such as faithfulness; default: the report's first")
    add_scope(parser)
    flag(
        "--catch",
        type=share,
        metavar="SHARE",
        help="save the aim for bad answers caught, such as 70%%",
    )
    flag(
        "--block",
        type=share,
        metavar="SHARE",
        help="save the aim for good answers blocked, such as 30%%",
    )
    flag("--sign", action="store_true", help="take a snapshot, and save the threshold")
    flag("--save", type=Path, metavar="FILE", help="write the signed decision's gate file")
    add_json(parser)


def decide(options: Namespace) -> None:
    """Say which metric can gate a release, and sign that decision."""
    dataset, scope = dataset_named(options.dataset), scope_of(options)
    if scope.snapshot:
        _print_as_it_was(dataset, scope, options)
        return
    are_aims_new = _save_aims(dataset, options)
    try:
        _decide_today(dataset, scope, options)
    except InputError as error:
        if not are_aims_new:
            raise
        aims = describe_aims(aims_of(dataset))
        raise InputError(f"{error} The new aims were saved all the same: to {aims}.") from error


def _decide_today(dataset: Dataset, scope: Scope, options: Namespace) -> None:
    analysis = caching.current(dataset, scope)
    report = Report(dataset, analysis)
    decision = _decision_for(options.oracle, report)
    warn(*report.warnings)
    if options.sign:
        sign(dataset, scope, decision.fingerprint, COMMAND_LINE)
        decision = Decision(decision.board)  # The first one remembers that it had no signature.
    latest = Signature.latest_of(dataset, decision.board.figures.oracle)
    signed = check(latest, wait=True) if latest else None
    if options.json:
        print_json({"decision": decision_json(decision), "signed": signed and signed_json(signed)})
    else:
        findings.print_decisions([decision])
        if signed:
            _print_signed(signed)
    if options.save:
        _write_gate_file(signed, options.save)


def _print_as_it_was(dataset: Dataset, scope: Scope, options: Namespace) -> None:
    if options.sign or options.save or (options.catch, options.block) != (None, None):
        raise InputError(NO_CHANGES)
    with as_of(dataset, scope.snapshot) as then:
        analysis = caching.current(then, scope)
        report = Report(then, analysis)
        decision = _decision_for(options.oracle, report)
        warn(*report.warnings)
        if options.json:
            print_json({"decision": decision_json(decision), "signed": None})
        else:
            findings.print_decisions([decision])


def _save_aims(dataset: Dataset, options: Namespace) -> bool:
    """Says whether they have changed."""
    aims = aims_of(dataset)
    if options.catch is not None:
        aims = replace(aims, catch=options.catch)
    if options.block is not None:
        aims = replace(aims, block=options.block)
    if aims == aims_of(dataset):
        return False
    set_aims(dataset, aims)
    return True


def _decision_for(oracle: str | None, report: Report) -> Decision:
    decisions = {decision.board.figures.oracle: decision for decision in report.decisions}
    if oracle is None:
        return report.decisions[0]
    if oracle not in decisions:
        raise InputError(
            f"No pin is compared with {oracle!r}. Choose from: {', '.join(decisions)}."
        )
    return decisions[oracle]


def _print_signed(signed: Signed) -> None:
    signature = signed.signature
    findings.say(f"\nThe latest signed decision, of {signature.created:%Y-%m-%d}:")
    findings.say(signature.statement[0])
    if signed.reasons:
        findings.say("It has gone stale.", *signed.reasons)
    gate = gate_of(signature)
    findings.say(gate.command or gate.why_missing)


def _write_gate_file(signed: Signed | None, path: Path) -> None:
    if signed is None:
        raise InputError("Only a signed decision has a gate file. Add --sign.")
    gate = gate_of(signed.signature)
    if gate.file is None:
        raise InputError(f"{path} was not written. {gate.why_missing}")
    warn(*signed.reasons)
    write_text(path, gate.file)
