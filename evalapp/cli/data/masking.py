"""The command `masking`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from django.db import transaction

from evalapp.cli.shared.common import Commands, add_command, add_json, print_json
from evalapp.files.imports.empty_dataset import make_dataset
from evalapp.masking.policy import change_policy, policy_of
from labeling.datasets.access import dataset_named


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "masking", masking)
    parser.add_argument("dataset", metavar="D", help="made if it is new and something is set")
    parser.add_argument("--traces", action=BooleanOptionalAction, help="whether they are masked")
    add_patterns(parser)
    add_json(parser)


def add_patterns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pattern",
        action="append",
        metavar="NAME=PATTERN",
        help="mask this regular expression too. Those given replace the earlier ones",
    )


def masking(options: Namespace) -> None:
    """Show or set how a dataset masks personal data."""
    if options.pattern is None and options.traces is None:
        policy = policy_of(dataset_named(options.dataset))
    else:
        with transaction.atomic():  # No trace may find a new dataset without its patterns.
            dataset, _ = make_dataset(None, options.dataset)
            policy = change_policy(dataset, masks_traces=options.traces, patterns=options.pattern)
    lines = policy.patterns.splitlines()
    if options.json:
        print_json({"traces": policy.masks_traces, "patterns": lines})
    else:
        state = "masked" if policy.masks_traces else "not masked"
        print(f"Traces in {policy.dataset} are {state}.", *lines, sep="\n")
