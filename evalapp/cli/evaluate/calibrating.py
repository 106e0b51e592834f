from argparse import Namespace
from dataclasses import asdict

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import Commands, add, add_json, print_json
from evalapp.cli.shared.findings import listing, say
from evalapp.cli.shared.scope import add_scope, scope_of, share
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.comparison.analysis.analysing import analyse, load
from evalapp.comparison.loading.bad_answers import define_bad, describe, rule_of
from evalapp.comparison.loading.pin_settings import change_setting, describe_reading
from evalapp.comparison.models import BadAnswer, Calibration
from evalapp.comparison.report.as_json import calibration_json
from evalapp.comparison.report.board import Line, boards
from evalapp.comparison.report.wording import told
from evalapp.comparison.scope import Scope
from evalapp.comparison.trials import calibration
from evalapp.comparison.trials.calibration import Instruction, Proposal
from evalapp.comparison.trials.drift import recalibrate as recalibrate_after
from evalapp.comparison.trials.drift import start_rerun
from evalapp.filters import figure
from evalapp.judging.scores.used_pins import pin_in
from evalapp.stats.direction import Direction
from evalapp.stats.thresholds import Error
from labeling.audit.log import COMMAND_LINE
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle

_PIN = "its id or its SPEC"
_DEFAULT = "default"


def add_commands(commands: Commands) -> None:
    parser = add(commands, "calibrate", calibrate)
    parser.add_argument("dataset")
    parser.add_argument("--pin", required=True, help=_PIN)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--bad-passed", type=share, metavar="SHARE", help="that you can bear, such as 10%%")
    choice("--good-blocked", type=share, metavar="SHARE", help="that you can bear")
    choice("--threshold", type=share, metavar="T", help="your own")
    parser.add_argument("--save", action="store_true", help="keep it for the gate")
    add_scope(parser)
    add_json(parser)

    parser = add(commands, "recalibrate", recalibrate)
    parser.add_argument("dataset")
    parser.add_argument("--pin", required=True, help=f"the old one: {_PIN}")
    parser.add_argument("--judge", default="", metavar="NAME", help="default: the pin's own")
    add_seen_by(parser)
    add_json(parser)

    parser = add(commands, "pin", pin_setting)
    parser.add_argument("dataset")
    parser.add_argument("pin", help=_PIN)
    about = "which score is better; `default` leaves it to the metric"
    parser.add_argument("--better", choices=[*map(str, Direction), _DEFAULT], help=about)
    about = "the labels that ask what it asks, such as `rating`; `default` leaves it to the metric"
    parser.add_argument("--pair-with", metavar="ORACLE", help=about)

    parser = add(commands, "bad-answer", bad_answer)
    parser.add_argument("dataset")
    parser.add_argument("kind", nargs="?", choices=BadAnswer.Kind.values)
    parser.add_argument("bar", nargs="?", type=share, help="of the kind `under`")


def _lines(dataset: Dataset, scope: Scope) -> list[Line]:
    analysis = analyse(load(dataset, scope), scope)
    return [line for board in boards(dataset, analysis) for line in board.lines]


def calibrate(options: Namespace) -> int:
    """Show a pin's errors at every threshold, and recommend one for the error that you can bear."""
    dataset = dataset_named(options.dataset)
    pin = pin_in(dataset, options.pin)
    if (
        line := next((o for o in _lines(dataset, scope_of(options)) if o.pin == pin), None)
    ) is None:
        raise InputError(f"{pin.name} has no score on these rows.")
    proposal = None if options.threshold is None else calibration.by_hand(line, options.threshold)
    for error in Error:
        if (tolerance := getattr(options, error)) is not None:
            proposal = calibration.propose(line, error, tolerance)
    if options.save and not proposal:
        raise InputError("Give --bad-passed, --good-blocked or --threshold with --save.")
    is_found = proposal is not None and proposal.threshold is not None
    replaced = line.calibration if options.save and is_found else None
    if options.save and proposal and is_found:
        line.calibration = calibration.save(line, proposal, COMMAND_LINE)
    errors, saved = line.labelled.curve(), line.calibration
    if proposal and not options.save:
        instruction = calibration.instruction_for(line, proposal)
    else:
        instruction = calibration.saved_instruction(line)
    if options.json:
        found: dict[str, object] = {"pin": pin.short, "bad_answer": line.board.found.bad_answer}
        found |= {"curve": [asdict(at) for at in errors], "proposal": proposal and asdict(proposal)}
        found |= {"better": line.direction, "warnings": calibration.warnings_for(line)}
        found["gate"] = instruction.command or None if instruction else None
        print_json(found | {"saved": calibration_json(line)})
    else:
        say(f"{pin.name} {pin.short}. A bad answer is {line.board.found.bad_answer}.")
        rows = ((figure(at.threshold), told(at.bad_passed), told(at.good_blocked)) for at in errors)
        listing(("Threshold", "Bad answers passed", "Good answers blocked"), rows)
        _say_proposal(proposal, line)
        say(f"Saved for the gate: {saved.threshold:g}." if saved else "No threshold is saved.")
        if replaced and saved and replaced.threshold != saved.threshold:
            say(f"It replaces {replaced.threshold:g}, which {replaced.author} had saved.")
        if line.staleness:
            say(f"Warning: {line.staleness}")
        _say_instruction(instruction)
    return int(options.save and not is_found)


def _say_proposal(proposal: Proposal | None, line: Line) -> None:
    if proposal is None:
        say(
            "\nFor a recommendation, say what you can bear: --bad-passed 10% or --good-blocked 10%."
        )
    else:
        say(f"\n{proposal.sentence}")
        named = {
            "Measured": proposal.measured,
            "Chosen on": proposal.chosen_on,
            "Blind": proposal.blind,
        }
        listing(
            ("", "Bad answers passed", "Good answers blocked"),
            ((n, told(at.bad_passed), told(at.good_blocked)) for n, at in named.items() if at),
        )
    for warning in proposal.warnings if proposal else calibration.warnings_for(line):
        say(f"Warning: {warning}")


def _say_instruction(instruction: Instruction | None) -> None:
    if instruction and instruction.command:
        say("\nTo hold a release to it, run this with the release's name as --rag-version:")
        say(f"{instruction.command}\n{instruction.advice}")
    elif instruction:
        say("\nNo judge here gives this pin any more. Run `evalapp recalibrate` for a gate.")


def recalibrate(options: Namespace) -> int:
    """Rerun the labelled rows under a new version or judge, show the drift, and recalibrate."""
    dataset = dataset_named(options.dataset)
    readers = Readers(options)
    rerun = start_rerun(dataset, pin_in(dataset, options.pin), options.judge)
    if not waiting.finish(rerun.run):
        return 1
    if (drift := recalibrate_after(rerun)) is None:
        raise InputError("The old pin has no score on the labelled rows.")
    old, new, flips, proposal = drift.old, drift.new, drift.flipped(), drift.proposal
    readers.see(flip.row.pk for flip in flips)
    if options.json:
        rows = [
            {"id": one.row.key, "rag_version": one.row.rag_version or None, "oracle": one.oracle}
            | {"old": one.scores[0], "new": one.scores[1], "passes": one.passes}
            for one in flips
        ]
        found = {"run": rerun.run_id, "drift": asdict(drift.pair), "threshold": old.threshold}
        found["kept"] = drift.kept.threshold if drift.kept else None
        print_json({**found, "flips": rows, "proposal": proposal and asdict(proposal)})
        return 0
    say(
        f"From {old.pin.short} to {new.pin.short}: {'; '.join(drift.pair.differs)}.", drift.sentence
    )
    listing(
        ("Row that flips", "Oracle", "Old", "New", "Passes now"),
        (
            (
                f"{one.row.key} {one.row.rag_version}",
                *map(figure, (one.oracle, *one.scores)),
                "yes" if one.passes else "no",
            )
            for one in flips
        ),
    )
    _say_proposal(proposal, new)
    if drift.kept:
        say(f"The new pin keeps the threshold {drift.kept.threshold:g}, which was saved for it.")
    elif proposal and proposal.threshold is not None:
        say(f"Saved for the gate: {proposal.threshold:g}.")
        new.calibration = Calibration.objects.filter(dataset=dataset, pin=new.pin).last()
        _say_instruction(calibration.saved_instruction(new))
    return 0


def pin_setting(options: Namespace) -> None:
    """Show or set which labels a pin is compared with, and which of its scores is better."""
    dataset = dataset_named(options.dataset)
    pin = pin_in(dataset, options.pin)
    given = {"direction": options.better, "paired_with": options.pair_with}
    if any(value is not None for value in given.values()):
        cleared = {name: "" for name, value in given.items() if value == _DEFAULT}
        change_setting(dataset, pin, **given | cleared)
    say(f"{pin.name} {pin.short}. {describe_reading(dataset, pin)}")


def bad_answer(options: Namespace) -> None:
    """Show or set what a dataset counts as a bad answer."""
    dataset = dataset_named(options.dataset)
    if options.bar is not None and options.kind != BadAnswer.Kind.UNDER:
        raise InputError("Only the kind `under` takes a bar.")
    if options.kind:
        define_bad(dataset, options.kind, options.bar)
    say(f"In {dataset}, a bad answer is {describe(rule_of(dataset), Oracle.FAITHFULNESS)}.")
