"""The command `controls`."""

from argparse import Namespace
from dataclasses import asdict

from evalapp.cli.shared import waiting
from evalapp.cli.shared.common import Commands, add_command, add_json, integer_between, print_json
from evalapp.cli.shared.findings import describe_noise, print_responses, print_table, say
from evalapp.comparison.analysis import caching
from evalapp.comparison.loading.pin_settings import hidden_pins
from evalapp.comparison.report.document import Report
from evalapp.comparison.scope import Scope
from evalapp.comparison.trials.control_rows import start_controls
from evalapp.comparison.trials.repeating import DEFAULT_ROWS, MAX_ROWS, repeat
from evalapp.judging.scores.used_pins import pin_in, pins_of
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "controls", controls)
    flag = parser.add_argument
    flag("dataset")
    flag("--repeat", action="store_true", help="ask again, to see the noise")
    flag("--derive", action="store_true", help="score rows with reordered and swapped chunks")
    flag("--pin", action="extend", nargs="+", help="ids or SPECs; default: all that were run")
    flag(
        "--rows",
        type=integer_between(1, MAX_ROWS),
        default=DEFAULT_ROWS,
        metavar="N",
        help=f"default: {DEFAULT_ROWS}",
    )
    add_json(parser)


def controls(options: Namespace) -> int:
    """Show each pin's noise, and whether it responds to control rows as it should."""
    dataset = dataset_named(options.dataset)
    pins = [pin_in(dataset, name) for name in options.pin or ()]
    judged = [pin for pin in pins_of(dataset) if not pin.is_external]
    hidden = hidden_pins(dataset)
    pins = pins or [pin for pin in judged if pin not in hidden] or judged
    if not pins:
        raise InputError(f"{dataset} has no pin that was run here. Imported scores have no judge.")
    if options.derive and not waiting.wait_to_finish(*start_controls(dataset, pins, options.rows)):
        return 1
    if options.repeat and not waiting.wait_to_finish(*repeat(dataset, pins, options.rows)):
        return 1
    report = Report(dataset, caching.current(dataset, Scope(), with_hidden=True))
    lines = [line for line in report.lines.values() if line.pin in pins]
    short_ids = {pin.short for pin in pins}
    responses = [response for response in report.responses if response.pin in short_ids]
    if options.json:
        noise = {
            line.pin.short: line.figures.noise and asdict(line.figures.noise) for line in lines
        }
        print_json({"noise": noise, "controls": [asdict(response) for response in responses]})
        return 0
    say("--repeat measures the noise, and --derive scores control rows.")
    print_table(("Pin", "Noise"), [(line.pin.name, describe_noise(line)) for line in lines])
    print_responses(responses)
    return 0
