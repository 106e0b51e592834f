from argparse import BooleanOptionalAction, Namespace

from evalapp.cli.common import Commands, add, add_json, print_json
from evalapp.masking.patterns import parse_patterns
from evalapp.masking.policy import policy_of, save_policy
from evalapp.production.receiving import dataset_for
from labeling.datasets.access import dataset_named


def add_commands(commands: Commands) -> None:
    parser = add(commands, "masking", masking)
    parser.add_argument("dataset", metavar="D", help="made if it is new and something is set")
    parser.add_argument("--traces", action=BooleanOptionalAction, help="whether they are masked")
    parser.add_argument(
        "--pattern",
        action="append",
        metavar="NAME=PATTERN",
        help="mask this regular expression too. Those given replace the earlier ones",
    )
    add_json(parser)


def masking(options: Namespace) -> None:
    """Show or set how a dataset masks personal data."""
    patterns = "\n".join(options.pattern or ()).strip()
    parse_patterns(patterns)
    if options.pattern is None and options.traces is None:
        policy = policy_of(dataset_named(options.dataset))
    else:
        policy = policy_of(dataset_for(None, options.dataset))
        policy.masks_traces = policy.masks_traces if options.traces is None else options.traces
        policy.patterns = policy.patterns if options.pattern is None else patterns
        save_policy(policy)
    lines = policy.patterns.splitlines()
    if options.json:
        print_json({"traces": policy.masks_traces, "patterns": lines})
    else:
        state = "masked" if policy.masks_traces else "not masked"
        print(f"Traces in {policy.dataset} are {state}.", *lines, sep="\n")
