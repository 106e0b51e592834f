from argparse import Namespace

from evalapp.cli.shared.common import Commands, add, add_json, console, print_json, table
from evalapp.filters import figure, interval
from labeling.annotation.leading.agreement import agreement as agreement_of
from labeling.datasets.access import dataset_named
from labeling.oracle.steps import Step


def add_commands(commands: Commands) -> None:
    parser = add(commands, "agreement", agreement)
    parser.add_argument("dataset")
    parser.add_argument("--step", type=Step, choices=list(Step), default=Step.SUPPORT)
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
    if elsewhere := found.disputed_in_all_steps - found.disputed:
        say(f"Disputed in other steps: {elsewhere:,}.")
    say(f"Krippendorff's alpha: {figure(found.alpha)} {interval(found.alpha_interval)}")
    say(f"Binary: {figure(found.alpha_binary)} {interval(found.alpha_binary_interval)}")
    pairs = table("Pair", "Claims", "Kappa", "Binary")
    for pair in found.pairs:
        names = f"{pair.first}, {pair.second}"
        pairs.add_row(names, f"{pair.n:,}", figure(pair.kappa), figure(pair.kappa_binary))
    people = table(
        "Annotator",
        "Labels",
        "Rows",
        "Seconds a row",
        "Right on checks",
        "Kappa against the others",
    )
    for one in found.annotators:
        checks = f"{one.correct} of {one.checked}" if one.checked else "–"
        pace = figure(one.seconds_per_row)
        kappa = f"{figure(one.kappa_against_others)}, n {one.compared:,}"
        people.add_row(one.name, f"{one.labels:,}", f"{one.rows:,}", pace, checks, kappa)
    ratings = table("Imported ratings", "Raters", "Rows", "Rated twice or more", "Interval alpha")
    for rated in found.ratings:
        counts = (f"{count:,}" for count in (rated.raters, rated.rows, rated.overlapping))
        ratings.add_row(
            rated.metric, *counts, f"{figure(rated.alpha)} {interval(rated.alpha_interval)}"
        )
    say(*(one for one in (pairs, people, ratings) if one.row_count))
