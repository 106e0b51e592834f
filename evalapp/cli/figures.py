from argparse import Namespace

from evalapp.cli.common import Commands, add, add_json, add_rag_version, console, print_json, table
from evalapp.comparison.finding import finding
from evalapp.comparison.overview import Overview, overview
from evalapp.comparison.report import report as as_document
from evalapp.comparison.statistics import mean
from evalapp.filters import figure, interval, money, signed, tokens
from evalapp.judging.usage import by_framework
from labeling.annotation.agreement import agreement as agreement_of
from labeling.datasets.access import dataset_named
from labeling.oracle.formulas import oracle_title
from labeling.oracle.steps import Step


def add_commands(commands: Commands) -> None:
    parser = add(commands, "agreement", agreement)
    parser.add_argument("dataset")
    parser.add_argument("--step", type=Step, choices=list(Step), default=Step.SUPPORT)
    add_json(parser)

    parser = add(commands, "report", report)
    parser.add_argument("dataset")
    add_rag_version(parser)
    add_json(parser)


def agreement(options: Namespace) -> None:
    """Show how well the annotators agree."""
    dataset = dataset_named(options.dataset)
    found = agreement_of(dataset, options.step)
    if options.json:
        print_json(found.as_json() | {"model_labelled": dataset.model_labelled})
        return
    say = console().print
    kind = " The dataset is model-labelled." if dataset.model_labelled else ""
    say(f"{found.claims:,} claims, {found.labels:,} labels, {found.disputed:,} disputed.{kind}")
    say(f"Krippendorff's alpha: {figure(found.alpha)} {interval(found.alpha_interval)}")
    say(f"Binary: {figure(found.alpha_binary)} {interval(found.alpha_binary_interval)}")
    pairs = table("Pair", "Claims", "Kappa", "Binary")
    for pair in found.pairs:
        names = f"{pair.first}, {pair.second}"
        pairs.add_row(names, f"{pair.n:,}", figure(pair.kappa), figure(pair.kappa_binary))
    people = table("Annotator", "Labels", "Rows", "Seconds a row", "Right on checks")
    for one in found.annotators:
        checks = f"{one.correct} of {one.checked}" if one.checked else "–"
        pace = figure(one.seconds_per_row)
        people.add_row(one.name, f"{one.labels:,}", f"{one.rows:,}", pace, checks)
    say(*(one for one in (pairs, people) if one.row_count))


def report(options: Namespace) -> None:
    """Compare each pin's scores with the oracle."""
    whole = overview(dataset_named(options.dataset), options.rag_version)
    if options.json:
        print_json(as_document(whole))
        return
    say = console().print
    say(f"{whole.dataset}: {len(whole.rows):,} rows, and {whole.excluded:,} excluded.")
    if span := whole.faithfulness_range():
        say(f"Provisional: open disputes leave the oracle's faithfulness in {interval(span)}.")
    if not whole.pins:
        say("There are no scores yet. Get some with `evalapp run`.")
    for oracle in dict.fromkeys(one.oracle for one in whole.pins):
        _report_on(whole, oracle)
    _report_usage(whole)
    for warning in whole.warnings:
        say(f"Warning: {warning}")


def _report_usage(whole: Overview) -> None:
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


def _report_on(whole: Overview, oracle: str) -> None:
    say = console().print
    pins, name = [one for one in whole.pins if one.oracle == oracle], whole.name_of(oracle)
    values, found = whole.oracle_values(oracle), finding(pins, name)
    say(f"\n{oracle_title(oracle)}. The {name}: {figure(mean(values))} on {len(values):,} rows.")
    say(found.headline, found.detail)
    pin_table = table("Pin", "Mean", "n", "Bias", "Definition", "MAE", "Spearman", "Outcomes")
    for one in pins:
        versus = one.vs_oracle
        pin_table.add_row(
            f"{one.pin.name} {one.pin.short}",
            *(figure(one.mean), f"{versus.n:,}", signed(versus.bias), signed(one.definition)),
            *(figure(versus.mae), figure(versus.spearman)),
            "\n".join(f"{count:,} {outcome}" for outcome, count in one.outcomes.most_common()),
        )
    say(pin_table)
    if any(one.pin.is_local for one in pins):
        say("The judge `local` is a small English classifier, not a language model.")
