"""The commands that turn traces into rows, from files or from Phoenix, and push scores back."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from django.utils import timezone

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    print_json,
    warn,
)
from evalapp.masking.policy import masker_with
from evalapp.production.finishing import TraceCounts, finish_traces
from evalapp.production.models import Trace
from evalapp.production.phoenix.client import Phoenix
from evalapp.production.phoenix.pulling import pull
from evalapp.production.phoenix.pushing import push
from evalapp.production.receiving import checked_dataset_name, get_or_make_dataset
from evalapp.production.spans.reasons import Reason
from evalapp.production.spans.span import Span, by_trace
from evalapp.production.trace_files import read_files
from labeling.audit.log import Kind, record
from labeling.datasets.access import dataset_named
from labeling.errors import InputError

_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


def add_commands(commands: Commands) -> None:
    actions = add_command_group(commands, "traces", "Turn traces into rows.")
    parser = add_command(actions, "import", import_traces)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--dataset", metavar="D", help="default: the one that each trace names")
    add_json(parser)
    actions = add_command_group(
        commands, "phoenix", "Pull traces from Arize Phoenix, or push scores to it."
    )
    parser = _add_phoenix_flags(add_command(actions, "pull", pull_traces))
    parser.add_argument("project")
    parser.add_argument("--dataset", metavar="D", help="default: the project's name")
    parser.add_argument(
        "--since", type=_parse_time, metavar="TIME", help="such as 2h, 7d or 2026-05-01"
    )
    parser = _add_phoenix_flags(add_command(actions, "push", push_scores))
    parser.add_argument("dataset", metavar="D")


def _add_phoenix_flags(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("--url", required=True, help="such as http://localhost:6006")
    parser.add_argument(
        "--api-key-env", metavar="VAR", help="default: PHOENIX_API_KEY, if it is set"
    )
    add_json(parser)
    return parser


def _parse_time(text: str) -> datetime:
    if ago := re.fullmatch(r"(\d{1,4})([mhd])", text):
        count, unit = ago.groups()
        return timezone.now() - int(count) * _UNITS[unit]
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError("give a time such as 30m, 2h, 7d or 2026-05-01T12:00") from None
    return max(time.replace(tzinfo=time.tzinfo or UTC), datetime.fromtimestamp(0, UTC))


def import_traces(options: Namespace) -> None:
    """Read OTLP files, the Collector's files or exports of Phoenix, and mask them."""
    try:
        sent = read_files(options.files)
    except InputError as error:  # The message names a file, and that name may be personal.
        raise InputError(masker_with().mask(str(error))) from None
    spans = sent.spans
    if options.dataset:
        spans = {options.dataset: list(chain.from_iterable(spans.values()))}
    elif "" in spans:
        raise InputError("Not every trace names its dataset. Give one with --dataset.")
    warnings = [f"Spans left out: {count:,}. {cause}" for cause, count in sent.rejected.items()]
    traces = {name: by_trace(dataset_spans) for name, dataset_spans in spans.items()}
    _store_as_rows(traces, Trace.Source.FILE, warnings, options)


def pull_traces(options: Namespace) -> None:
    """Turn a project's traces into masked rows. Pulling again adds only what is new."""
    name = checked_dataset_name(options.dataset or options.project)
    with _phoenix_client(options) as phoenix:
        traces, unfinished = pull(phoenix, options.project, options.since)
    warnings = []
    if unfinished:
        warnings.append(f"Traces still going on, left for the next pull: {unfinished:,}.")
    _store_as_rows({name: traces}, Trace.Source.PHOENIX, warnings, options)


def push_scores(options: Namespace) -> None:
    """Write a dataset's scores and oracles to its traces' spans, as annotations."""
    dataset = dataset_named(options.dataset)
    with _phoenix_client(options) as phoenix:
        pushed = push(phoenix, dataset)
    record(Kind.EXPORT, f"Wrote {pushed.annotations:,} annotations to Phoenix.", dataset)
    if pushed.not_in_phoenix:
        warn(f"Traces that this Phoenix does not have: {pushed.not_in_phoenix:,}.")
    elif not pushed.annotations:
        warn(f"No row of {dataset} that came from a trace has a score or a label yet.")
    if options.json:
        print_json(asdict(pushed))
    else:
        print(f"Annotations written: {pushed.annotations:,}. Traces: {pushed.traces:,}.")


def _phoenix_client(options: Namespace) -> Phoenix:
    key = os.environ.get(options.api_key_env or "PHOENIX_API_KEY", "").strip()
    if options.api_key_env and not key:
        raise InputError("The variable that --api-key-env names is not set.")
    return Phoenix(options.url, key)


def _store_as_rows(
    traces: Mapping[str, Sequence[Sequence[Span]]],
    source: Trace.Source,
    warnings: list[str],
    options: Namespace,
) -> None:
    """`traces` go by the name of their dataset. All names are checked before anything is stored."""
    names = [checked_dataset_name(name) for name in traces]
    total = TraceCounts()
    for name, dataset_traces in zip(names, traces.values(), strict=True):
        finished = finish_traces(get_or_make_dataset(None, name), dataset_traces, source)
        total += finished
        if not options.json:
            print(f"Traces in {name}: {finished}")
            for reason, count in finished.no_row.most_common():
                print(f"  {Reason(reason).words}: {count:,}. {Reason(reason).advice}")
    warn(*warnings)
    if options.json:
        print_json(vars(total) | {"datasets": names, "warnings": warnings})
