"""The command `declines`."""

from argparse import Namespace
from dataclasses import asdict

from evalapp.cli.shared.common import Commands, add_command, add_json, print_json, warn
from evalapp.cli.shared.findings import print_table, say
from evalapp.comparison.declines.counting import DeclineCounts, count_declines
from evalapp.comparison.declines.phrases import change_phrases
from labeling.datasets.access import dataset_named
from labeling.text.plurals import counted


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "declines", declines)
    flag = parser.add_argument
    flag("dataset", metavar="D")
    flag("--add", action="append", default=[], metavar="PHRASE", help="as text, not as a pattern")
    flag("--remove", action="append", default=[], metavar="PHRASE")
    add_json(parser)


def declines(options: Namespace) -> None:
    """Show how many answers decline, and add or remove your system's own phrases for it."""
    dataset = dataset_named(options.dataset)
    if (options.add or options.remove) and not change_phrases(dataset, options.add, options.remove):
        warn("The phrases are as they were.")
    counts = count_declines(dataset)
    if options.json:
        print_json(asdict(counts))
    else:
        _print_counts(counts)


def _print_counts(counts: DeclineCounts) -> None:
    say(f"Declining by their text: {counts.declining:,} of {counted(counts.answers, 'answer')}.")
    lines = [
        (f"“{own.phrase}”", f"{own.declining.count:,}", f"{own.saying_more.count:,}")
        for own in counts.phrases
    ]
    lines += [("Built-in phrases", f"{counts.built_in.count:,}", "")]
    lines += [("No text at all", f"{counts.empty:,}", "")]
    print_table(("Found by", "Decline", "Hold it, but say more"), lines)
    if counts.repeated:
        repeated = [(example.answer, f"{example.count:,}") for example in counts.repeated]
        print_table(("Given to several questions, and counted as answered", "Answers"), repeated)
