from argparse import Namespace
from dataclasses import asdict

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import Commands, add, add_json, between, print_json
from evalapp.cli.shared.findings import listing, noise_of, of_controls, say
from evalapp.comparison.analysis.analysing import analyse, load
from evalapp.comparison.report.board import boards
from evalapp.comparison.report.responses import responses
from evalapp.comparison.scope import Scope
from evalapp.comparison.trials.control_rows import start_controls
from evalapp.comparison.trials.repeating import MOST, SAMPLE, repeat
from evalapp.judging.scores.used_pins import pin_in, pins_of
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add(commands, "controls", controls)
    flag = parser.add_argument
    flag("dataset")
    flag("--repeat", action="store_true", help="ask again, to see the noise")
    flag("--derive", action="store_true", help="score rows with reordered and swapped chunks")
    flag("--pin", action="extend", nargs="+", help="ids or SPECs; default: all that were run")
    flag("--rows", type=between(1, MOST), default=SAMPLE, metavar="N", help=f"default: {SAMPLE}")
    add_json(parser)


def controls(options: Namespace) -> int:
    """Show each pin's noise, and whether it responds to control rows as it should."""
    dataset = dataset_named(options.dataset)
    pins = [pin_in(dataset, one) for one in options.pin or ()]
    pins = pins or [pin for pin in pins_of(dataset) if not pin.is_external]
    if not pins:
        raise InputError(f"{dataset} has no pin that was run here. Imported scores have no judge.")
    for is_asked, start in ((options.derive, start_controls), (options.repeat, repeat)):
        if is_asked and not waiting.finish(*start(dataset, pins, options.rows)):
            return 1
    analysis = analyse(load(dataset, Scope()))
    lines = [one for board in boards(dataset, analysis) for one in board.lines if one.pin in pins]
    found = [one for one in responses(dataset, analysis) if one.pin in {pin.short for pin in pins}]
    if options.json:
        noises = {one.pin.short: one.figures.noise and asdict(one.figures.noise) for one in lines}
        print_json({"noise": noises, "controls": [asdict(one) for one in found]})
        return 0
    say("--repeat measures the noise, and --derive scores control rows.")
    listing(("Pin", "Noise"), ((one.pin.name, noise_of(one)) for one in lines))
    of_controls(found)
    return 0
