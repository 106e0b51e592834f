"""The commands `sampling` and `trend`, for a dataset that receives production's traces."""

from argparse import Namespace

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_json,
    add_rag_version,
    console,
    print_json,
    table,
    warn,
)
from evalapp.comparison.report.wording import in_words
from evalapp.filters import money, percent
from evalapp.gate.rules import share_in
from evalapp.judging.pins.judges import judge_named
from evalapp.production.sampling.daily_runs import why_not_scoring
from evalapp.production.sampling.form import RuleForm, remove_rule, rule_of
from evalapp.production.trend import figures
from evalapp.production.trend.findings import as_document, trend_warnings
from evalapp.production.trend.window import window_of
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_SHARES = ("rate", "label_share")  # The form takes these in percent.


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "sampling", sampling)
    flag = parser.add_argument
    flag("dataset")
    flag("--judge", metavar="NAME")
    flag("--metric", dest="specs", action="extend", nargs="+", metavar="SPEC")
    flag("--rate", metavar="R", help="the share of traces to score, such as 0.1 or 10%%")
    flag("--per-type", metavar="N", help="the first N of each question type, each day")
    flag("--type-tag", metavar="TAG", help="the tag that holds the question type")
    flag("--per-version", metavar="N", help="the first N of each new RAG version")
    flag("--daily-cap", metavar="X", help="what a day may cost; `inf` lifts it")
    flag("--label-share", metavar="R", help="of the rate's sample, which goes on to annotators")
    flag("--resume", action="store_true", help="score again, after a restore or a judge's failure")
    flag("--remove", action="store_true", help="stop sampling")
    add_json(parser)

    parser = add_command(commands, "trend", show_trend)
    flag = parser.add_argument
    flag("dataset")
    flag("--since", metavar="YYYY-MM-DD")
    flag("--until", metavar="YYYY-MM-DD")
    flag("--slice", metavar="S", help="such as tag:lang=en or length:short")
    add_rag_version(parser)
    add_json(parser)


def sampling(options: Namespace) -> None:
    """Show or change which of a dataset's traces are scored, and which are labelled."""
    dataset = dataset_named(options.dataset)
    flags = {name: getattr(options, name) for name in RuleForm.Meta.fields}
    changes = {name: value for name, value in flags.items() if value is not None}
    if options.remove:
        if changes or options.resume:
            raise InputError("--remove takes no setting.")
        remove_rule(dataset)
    elif options.resume and rule_of(dataset) is None:
        raise InputError(f"{dataset} has no sampling rule to resume.")
    elif changes or options.resume:
        _save_rule(dataset, changes)
    _show_rule(dataset, as_json=options.json)


def _save_rule(dataset: Dataset, changes: dict[str, str]) -> None:
    """The flags go through the page's form, so that both are checked alike."""
    data = {**RuleForm(dataset).initial, **changes}
    for name in _SHARES:
        if name in changes:
            data[name] = str(100 * share_in(changes[name]))
    if changes.get("daily_cap") == "inf":
        data["daily_cap"] = ""
    if "judge" in changes:
        data["judge"] = judge_named(changes["judge"]).name
    form = RuleForm(dataset, data)
    if form.errors:
        name, errors = next(iter(form.errors.items()))
        flag = f"--{name.replace('_', '-')}: " if name in form.fields else ""
        unit = " (In percent.)" if name in _SHARES else ""
        raise InputError(f"{flag}{errors[0]}{unit}")
    form.save()


def _show_rule(dataset: Dataset, *, as_json: bool) -> None:
    rule = rule_of(dataset)
    settings = None
    if rule:
        settings = {name: getattr(rule, name) for name in RuleForm.Meta.fields}
        settings["judge"] = rule.judge.name if rule.judge else None
        settings["problem"] = rule.problem or None
    if as_json:
        is_paused = bool(rule and rule.is_paused)
        print_json({"dataset": dataset.name, "rule": settings, "paused": is_paused})
    elif settings is None:
        print(f"{dataset} has no sampling rule.")
    else:
        for name, value in settings.items():
            shown = " ".join(value) if isinstance(value, list) else value
            print(f"{name}: {'none' if shown in (None, '') else shown}")
    if rule and (cause := why_not_scoring(rule)):
        warn(cause)


def show_trend(options: Namespace) -> None:
    """Show each pin on the sampled traces: over time, by RAG version and by slice."""
    trend = figures.compute_trend(window_of(dataset_named(options.dataset), vars(options)))
    if options.json:
        print_json(as_document(trend))
        return
    say = console().print
    window = trend.window
    say(f"{window.dataset}, {window.since} to {window.until}: {trend.overall.sampled:,} sampled.")
    for sentence in trend_warnings(trend):
        say(sentence)
    if trend.overall.sampled and not trend.sample.pins:
        say("None of them is scored. `evalapp sampling` shows and sets the judge and the metrics.")
    for pin_index, scores in enumerate(trend.sample.pins):
        listed = table(scores.pin.name, "Sampled", "Answered", "Mean", "Failed", "Unscored", "Cost")
        for group in (trend.overall, *trend.versions, *trend.slices, *trend.periods):
            cell = group.cells[pin_index]
            listed.add_row(
                group.name or "no version",
                f"{group.sampled:,}",
                percent(group.answered.value),
                in_words(cell.mean),
                in_words(cell.failed),
                f"{cell.unscored + cell.waiting:,}",
                money(cell.cost),
            )
        oracle, recent, *_ = trend.agreements[pin_index]
        say("", listed)
        say(f"Against the {oracle}: bias {in_words(recent.bias, 'signed')}, n {recent.bias.n:,}.")
