"""The command `report`."""

from argparse import Namespace
from pathlib import Path

from evalapp.cli.shared import findings
from evalapp.cli.shared.common import Commands, add_command, add_json, print_json, write_text
from evalapp.cli.shared.scope import add_scope, scope_of, share
from evalapp.cli.shared.seeing import Readers, add_seen_by
from evalapp.comparison.analysis import caching
from evalapp.comparison.report import as_json
from evalapp.comparison.report.as_html import as_page
from evalapp.comparison.report.document import Report
from evalapp.filters import money, tokens
from evalapp.judging.models import Pin
from evalapp.judging.scores.usage import by_framework
from evalapp.snapshots.reading import as_of
from labeling.audit.log import Kind, record
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", report)
    flag = parser.add_argument
    flag("dataset")
    add_scope(parser)
    flag("--versions", nargs=2, metavar=("OLD", "NEW"), help="default: the two imported last")
    flag("--threshold", type=share, metavar="T", help="in place of each pin's saved one")
    flag("--html", type=Path, metavar="FILE", help="write one page that needs no account")
    add_seen_by(parser)
    add_json(parser)


def report(options: Namespace) -> None:
    """Say which metric can gate a release, and why each differs from the labels."""
    readers = Readers(options)
    with as_of(dataset_named(options.dataset), options.snapshot) as dataset:
        _write_report(dataset, options, readers)


def _write_report(dataset: Dataset, options: Namespace, readers: Readers) -> None:
    scope = scope_of(options)
    if options.json:
        compared, analysis = caching.current_with_tables(dataset, scope)
    else:
        analysis = caching.current(dataset, scope)
    document = Report(dataset, analysis, options.threshold)
    if options.html:
        page, shown_rows = as_page(document)
        readers.saw_scores_of(shown_rows)
        write_text(options.html, page)
        record(Kind.EXPORT, "Exported the report.", dataset)
    if options.json:
        readers.saw_scores_of(compared.scored_rows)
        print_json(as_json.report(compared, analysis, options.threshold))
    elif not options.html:
        _print_report(document)


def _print_report(document: Report) -> None:
    figures = document.analysis.figures
    about = ", ".join(filter(None, (document.dataset.name, document.analysis.scope.words)))
    findings.say(f"{about}: {figures.rows:,} rows, and {figures.excluded:,} excluded.")
    findings.print_decisions(document.decisions)
    for board in document.boards:
        findings.print_board(board)
    findings.print_pipeline(figures.pipeline)
    findings.print_responses(document.responses)
    _print_usage(document)
    hidden_pins = Pin.objects.filter(pk__in=document.analysis.hidden_pins).order_by("pk")
    if hidden := "; ".join(pin.name for pin in hidden_pins):
        findings.say(f"Hidden, and in no figure: {hidden}.")
    for warning in document.warnings:
        findings.say(f"Warning: {warning}")


def _print_usage(document: Report) -> None:
    used = [(document.lines[pk].pin, usage) for pk, usage in document.analysis.usage.items()]
    pins = [(pin, usage) for pin, usage in used if not pin.is_external]
    usages = [(f"{pin.name} {pin.short}", usage) for pin, usage in pins]
    usages += [(f"All of {name}", usage) for name, usage in by_framework(pins).items()]
    headers = ["All attempts", "Asked", "Failed", "Bad first reply", "Tokens in / out"]
    headers += ["Of them retries", "Embeddings, System One", "Cost"]
    rows = [
        (
            name,
            f"{usage.attempts:,}",
            f"{usage.failed:,}",
            f"{usage.bad_first_replies:,}",
            tokens(usage),
            tokens(usage, "retry_"),
            tokens(usage, "helper_"),
            money(usage.cost),
        )
        for name, usage in usages
    ]
    if searches := document.search_costs:
        rows.append(
            ("Improving judges", "", "", "", tokens(searches), "", "", money(searches.cost))
        )
    findings.print_table(headers, rows)
