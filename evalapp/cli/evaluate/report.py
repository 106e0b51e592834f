from argparse import Namespace
from pathlib import Path

from evalapp.cli.shared import findings
from evalapp.cli.shared.common import (
    Commands,
    add,
    add_json,
    console,
    print_json,
    table,
    write_text,
)
from evalapp.cli.shared.scope import add_scope, scope_of, share
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.comparison.analysis.analysing import analyse, load
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.report.as_html import as_page
from evalapp.comparison.report.as_json import report as as_document
from evalapp.comparison.report.board import boards
from evalapp.comparison.report.responses import responses
from evalapp.filters import money, tokens
from evalapp.judging.scores.usage import by_framework
from labeling.audit.log import Kind, record
from labeling.datasets.access import dataset_named


def add_commands(commands: Commands) -> None:
    parser = add(commands, "report", report)
    flag = parser.add_argument
    flag("dataset")
    add_scope(parser)
    flag("--versions", nargs=2, metavar=("OLD", "NEW"), help="default: the two imported last")
    flag("--threshold", type=share, metavar="T", help="in place of each pin's saved one")
    flag("--html", type=Path, metavar="FILE", help="write one page that needs no account")
    add_seen_by(parser)
    add_json(parser)


def report(options: Namespace) -> None:
    """Say which pin to trust, and why each differs from the oracle."""
    dataset, scope = dataset_named(options.dataset), scope_of(options)
    readers, whole = Readers(options), load(dataset, scope)
    analysis = analyse(whole, scope)
    if options.html:
        page, shown = as_page(dataset, analysis, options.threshold)
        readers.see(shown)
        write_text(options.html, page)
        record(Kind.EXPORT, "Exported the report.", dataset)
    if options.json:
        readers.see(whole.scored_rows)
        print_json(as_document(whole, analysis, options.threshold))
    elif not options.html:
        about = ", ".join(filter(None, (dataset.name, scope.words)))
        findings.say(f"{about}: {len(whole.rows):,} rows, and {whole.excluded:,} excluded.")
        for board in boards(dataset, analysis, options.threshold):
            findings.of_oracle(board)
        findings.of_pipeline(analysis.figures.pipeline)
        findings.of_controls(responses(dataset, analysis))
        _usage(whole)
        for warning in analysis.warnings(dataset):
            findings.say(f"Warning: {warning}")


def _usage(whole: Overview) -> None:
    pins = [(one.pin, one.usage) for one in whole.pins if not one.pin.is_external]
    listed = table(
        *("All attempts", "Asked", "Failed", "Bad first reply", "Tokens in / out"),
        *("Of them retries", "Embeddings, System One", "Cost"),
    )
    named = [(f"{pin.name} {pin.short}", used) for pin, used in pins]
    for name, used in named + [(f"All of {n}", used) for n, used in by_framework(pins).items()]:
        listed.add_row(
            *(name, f"{used.attempts:,}", f"{used.failed:,}", f"{used.bad_first_replies:,}"),
            *(tokens(used, part) for part in ("", "retry_", "helper_")),
            money(used.cost),
        )
    if pins:
        console().print("", listed)
