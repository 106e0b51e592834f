"""The commands `calibrate`, `recalibrate`, `pin` and `bad-answer`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import Commands, add_command, add_json, print_json
from evalapp.cli.shared.findings import print_table, say
from evalapp.cli.shared.scope import add_scope, scope_of, share
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.comparison.loading.bad_answers import define_bad, describe, rule_of
from evalapp.comparison.loading.pin_settings import change_setting, describe_reading, setting_of
from evalapp.comparison.models import BadAnswer, Calibration
from evalapp.comparison.report.board import Line
from evalapp.comparison.report.measures import heading
from evalapp.comparison.report.wording import in_words
from evalapp.comparison.trials import calibration
from evalapp.comparison.trials.calibration import GateUsage, Proposal
from evalapp.comparison.trials.drift import Drift, Flip, start_rerun
from evalapp.comparison.trials.drift import recalibrate as recalibrate_after
from evalapp.filters import figure
from evalapp.judging.scores.used_pins import pin_in
from evalapp.snapshots.reading import as_of
from evalapp.stats.direction import Direction
from evalapp.stats.thresholds import Errors
from labeling.audit.log import COMMAND_LINE
from labeling.datasets.access import dataset_named
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle

_PIN_HELP = "its id or its SPEC"
_DEFAULT = "default"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "calibrate", calibrate)
    parser.add_argument("dataset")
    parser.add_argument("--pin", required=True, help=_PIN_HELP)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--bad-passed", type=share, metavar="SHARE", help="that you can bear, such as 10%%")
    choice("--good-blocked", type=share, metavar="SHARE", help="that you can bear")
    choice("--threshold", type=share, metavar="T", help="your own")
    parser.add_argument("--save", action="store_true", help="keep it for the gate")
    add_scope(parser)
    add_json(parser)

    parser = add_command(commands, "recalibrate", recalibrate)
    parser.add_argument("dataset")
    parser.add_argument("--pin", required=True, help=f"the old one: {_PIN_HELP}")
    parser.add_argument("--judge", default="", metavar="NAME", help="default: the pin's own")
    add_seen_by(parser)
    add_json(parser)

    parser = add_command(commands, "pin", pin_setting)
    parser.add_argument("dataset")
    parser.add_argument("pin", help=_PIN_HELP)
    about = "which score is better; `default` leaves it to the metric"
    parser.add_argument("--better", choices=[*map(str, Direction), _DEFAULT], help=about)
    about = "labels that ask the same, such as `rating` or a question's key; `default` undoes it"
    parser.add_argument("--pair-with", metavar="ORACLE", help=about)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--hide", action="store_true", help="leave it out of the decision and the reports")
    choice("--show", action="store_true", help="compare it again")

    parser = add_command(commands, "bad-answer", bad_answer)
    parser.add_argument("dataset")
    parser.add_argument("kind", nargs="?", choices=BadAnswer.Kind.values)
    parser.add_argument("bar", nargs="?", type=share, help="of the kind `under`")


def calibrate(options: Namespace) -> int:
    """Show a pin's errors at every threshold, and recommend one for the error that you can bear."""
    with as_of(dataset_named(options.dataset), options.snapshot) as dataset:
        pin = pin_in(dataset, options.pin)
        line = calibration.line_of(dataset, pin, scope_of(options))
        choices = (options.bad_passed, options.good_blocked, options.threshold)
        proposal = calibration.as_chosen(line, *choices)
        if not options.save:
            _show_calibration(line, proposal, line.calibration, options)
            return 0
    if proposal is None:
        raise InputError("Give --bad-passed, --good-blocked or --threshold with --save.")
    # A threshold is saved for today's gate, even if a snapshot chose it.
    earlier = line.calibration = Calibration.objects.filter(dataset=dataset, pin=pin).last()
    if proposal.has_threshold:
        line.calibration = calibration.save(line, proposal, COMMAND_LINE)
    _show_calibration(line, proposal, earlier, options)
    return 0 if proposal.has_threshold else 1


def _show_calibration(
    line: Line, proposal: Proposal | None, earlier: Calibration | None, options: Namespace
) -> None:
    if options.json:
        print_json(calibration.as_json(line, proposal, is_saved=options.save))
    else:
        _print_calibration(line, proposal, earlier)
        _print_gate_usage(calibration.usage_to_show(line, proposal, is_saved=options.save))


def _print_calibration(line: Line, proposal: Proposal | None, earlier: Calibration | None) -> None:
    if snapshot := line.board.analysis.scope.snapshot:
        say(f"The figures are those of the snapshot {snapshot}.")
    say(f"{line.pin.name} {line.pin.short}. A bad answer is {line.board.figures.bad_answer}.")
    curve = line.labelled.curve()
    _print_errors("Threshold", [(figure(errors.threshold), errors) for errors in curve])
    _print_proposal(proposal, line)
    saved = line.calibration
    say(f"Saved for the gate: {saved.threshold:g}." if saved else "No threshold is saved.")
    if earlier and saved and earlier.threshold != saved.threshold:
        say(f"It replaces {earlier.threshold:g}, which {earlier.author} had saved.")
    if line.staleness:
        say(f"Warning: {line.staleness}")


def _print_errors(title: str, named: Sequence[tuple[str, Errors | None]]) -> None:
    rows = [
        (name, in_words(errors.bad_passed), in_words(errors.good_blocked))
        for name, errors in named
        if errors
    ]
    print_table((title, heading("bad_passed"), heading("good_blocked")), rows)


def _print_proposal(proposal: Proposal | None, line: Line) -> None:
    if proposal is None:
        say(
            "\nFor a recommendation, say what you can bear: --bad-passed 10% or --good-blocked 10%."
        )
    else:
        say(f"\n{proposal.sentence}")
        named = [
            ("Measured", proposal.measured),
            ("Chosen on", proposal.chosen_on),
            ("Blind", proposal.blind),
        ]
        _print_errors("", named)
    for warning in proposal.warnings if proposal else line.threshold_cautions:
        say(f"Warning: {warning}")


def _print_gate_usage(usage: GateUsage | None) -> None:
    if usage and usage.command:
        say("\nTo hold a release to it, run this with the release's name as --rag-version:")
        say(f"{usage.command}\n{usage.advice}")
    elif usage:
        say("\nNo judge here gives this pin any more. Run `evalapp recalibrate` for a gate.")


def recalibrate(options: Namespace) -> int:
    """Rerun the labelled rows under a new version or judge, show the drift, and recalibrate."""
    dataset = dataset_named(options.dataset)
    readers = Readers(options)
    rerun = start_rerun(dataset, pin_in(dataset, options.pin), options.judge)
    if not waiting.wait_to_finish(rerun.run):
        return 1
    if (drift := recalibrate_after(rerun)) is None:
        raise InputError("The old pin has no score on the labelled rows.")
    flips = drift.list_flips()
    readers.saw_scores_of(flip.row.pk for flip in flips)
    if options.json:
        print_json({"run": rerun.run_id} | _drift_as_json(drift, flips))
    else:
        _print_drift(drift, flips)
    return 0


def _drift_as_json(drift: Drift, flips: list[Flip]) -> dict[str, object]:
    rows = [
        {
            "id": flip.row.key,
            "rag_version": flip.row.rag_version or None,
            "oracle": flip.oracle,
            "old": flip.scores[0],
            "new": flip.scores[1],
            "passes": flip.passes,
        }
        for flip in flips
    ]
    return {
        "drift": asdict(drift.pair),
        "threshold": drift.old.threshold,
        "kept": drift.kept.threshold if drift.kept else None,
        "flips": rows,
        "proposal": drift.proposal and asdict(drift.proposal),
    }


def _print_drift(drift: Drift, flips: list[Flip]) -> None:
    old, new = drift.old, drift.new
    differences = "; ".join(drift.pair.differs)
    say(f"From {old.pin.short} to {new.pin.short}: {differences}.", drift.sentence)
    rows = [
        (
            f"{flip.row.key} {flip.row.rag_version}",
            figure(flip.oracle),
            *map(figure, flip.scores),
            "yes" if flip.passes else "no",
        )
        for flip in flips
    ]
    print_table(("Row that flips", "Oracle", "Old", "New", "Passes now"), rows)
    _print_proposal(drift.proposal, new)
    if drift.kept:
        say(f"The new pin keeps the threshold {drift.kept.threshold:g}, which was saved for it.")
    elif drift.proposal and drift.proposal.has_threshold:
        say(f"Saved for the gate: {drift.proposal.threshold:g}.")
        # The line was made before that threshold was saved.
        new.calibration = Calibration.objects.filter(dataset=new.board.dataset, pin=new.pin).last()
        _print_gate_usage(calibration.saved_gate_usage(new))


def pin_setting(options: Namespace) -> None:
    """Show or set whether a pin is compared, with which labels, and which score is better."""
    dataset = dataset_named(options.dataset)
    pin = pin_in(dataset, options.pin)
    direction = "" if options.better == _DEFAULT else options.better
    paired_with = "" if options.pair_with == _DEFAULT else options.pair_with
    is_hidden = options.hide if options.hide or options.show else None
    if (direction, paired_with, is_hidden) != (None, None, None):
        change_setting(
            dataset, pin, direction=direction, paired_with=paired_with, is_hidden=is_hidden
        )
    say(f"{pin.name} {pin.short}. {describe_reading(dataset, pin)}")
    if setting_of(dataset, pin).is_hidden:
        say("It is hidden from the decision and the reports. --show brings it back.")


def bad_answer(options: Namespace) -> None:
    """Show or set what a dataset counts as a bad answer."""
    dataset = dataset_named(options.dataset)
    if options.bar is not None and options.kind != BadAnswer.Kind.UNDER:
        raise InputError("Only the kind `under` takes a bar.")
    if options.kind:
        define_bad(dataset, options.kind, options.bar)
    say(f"In {dataset}, a bad answer is {describe(rule_of(dataset), Oracle.FAITHFULNESS)}.")
