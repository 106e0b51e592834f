"""The command `agreement`."""

from argparse import Namespace

from evalapp.cli.shared.common import Commands, add_command, add_json, console, print_json, table
from evalapp.cli.shared.scope import add_snapshot
from evalapp.comparison.analysis.agreement import current_agreement
from evalapp.filters import figure, interval
from evalapp.snapshots.reading import as_of
from labeling.datasets.access import dataset_named
from labeling.oracle.steps import Step


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "agreement", show_agreement)
    parser.add_argument("dataset")
    about = f"{', '.join(Step)}, an own question's KEY, or KEY@1 for one version of it"
    parser.add_argument("--step", default=Step.SUPPORT, help=about)
    add_snapshot(parser)
    add_json(parser)


def show_agreement(options: Namespace) -> None:
    """Show how well the annotators agree."""
    with as_of(dataset_named(options.dataset), options.snapshot) as dataset:
        step = dataset.catalogue.step_named(options.step)
        result = current_agreement(dataset, step)
    if options.json:
        print_json(result.as_json() | {"model_labelled": dataset.model_labelled})
        return
    say = console().print
    if options.snapshot:
        say(f"{dataset}, snapshot {options.snapshot}:")
    kind = " The dataset is model-labelled." if dataset.model_labelled else ""
    step_spec = dataset.catalogue.steps[step]
    unit = step_spec.unit
    say(f"{result.claims:,} {unit}s, {result.labels:,} labels, {result.disputed:,} disputed.{kind}")
    if elsewhere := result.disputed_in_all_steps - result.disputed:
        say(f"Disputed in other steps: {elsewhere:,}.")
    nominal = f"{figure(result.alpha)} {interval(result.alpha_interval)}"
    if step_spec.is_scale:
        of_marks = f"{figure(result.alpha_of_marks)} {interval(result.alpha_of_marks_interval)}"
        say(f"Krippendorff's alpha, on an interval scale: {of_marks}")
        say(f"Counting only equal marks, as kappa does: {nominal}")
    else:
        say(f"Krippendorff's alpha: {nominal}")
        say(f"Binary: {figure(result.alpha_binary)} {interval(result.alpha_binary_interval)}")
    pairs = table("Pair", f"{unit.capitalize()}s", "Kappa", "Binary")
    for pair in result.pairs:
        names = f"{pair.first}, {pair.second}"
        binary = None if step_spec.is_scale else pair.kappa_binary
        pairs.add_row(names, f"{pair.n:,}", figure(pair.kappa), figure(binary))
    people = table(
        "Annotator",
        "Labels",
        "Rows",
        "Seconds a row",
        "Right on checks",
        "Kappa against the others",
    )
    for person in result.annotators:
        checks = f"{person.correct} of {person.checked}" if person.checked else "–"
        pace = figure(person.seconds_per_row)
        kappa = f"{figure(person.kappa_against_others)}, n {person.compared:,}"
        people.add_row(person.name, f"{person.labels:,}", f"{person.rows:,}", pace, checks, kappa)
    ratings = table("Imported ratings", "Raters", "Rows", "Rated twice or more", "Interval alpha")
    for rated in result.ratings:
        counts = (f"{count:,}" for count in (rated.raters, rated.rows, rated.overlapping))
        ratings.add_row(
            rated.metric, *counts, f"{figure(rated.alpha)} {interval(rated.alpha_interval)}"
        )
    filled = [listed for listed in (pairs, people, ratings) if listed.row_count]
    say(*filled)
