"""Names the figures, and lists those that the outputs show for an oracle and for a pin.

To show a new figure of a pin, give it an entry in `NAMES` and yield it under `of_pin`. The
terminal and the workbook then list it, and `is_detail` gives it a column on the page and in the
HTML report. The JSON holds every field of `PinFigures` by itself.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from evalapp.comparison.analysis.figures import OracleFigures
from evalapp.stats.accuracy import Accuracy
from evalapp.stats.figure import Figure

if TYPE_CHECKING:
    from evalapp.comparison.report.board import Line


class Name(NamedTuple):
    title: str  # in a list of figures
    short: str = ""  # over a column, if the title is too long for that
    on_pins_sheet: str = ""  # over a column of the workbook's sheet Pins
    style: str = "figure"  # how `wording` writes the value
    is_detail: bool = False  # the table "More on each pin" has a column for it
    shows_n: bool = True  # in that column


NAMES = {
    "mean": Name("Mean of the usable scores", "Mean", on_pins_sheet="mean"),
    "auc": Name("AUC: how often a good answer outscores a bad one", "AUC", on_pins_sheet="AUC"),
    "bias": Name("Bias: the score less the oracle", "Bias", on_pins_sheet="bias", style="signed"),
    "mae": Name("Mean error", on_pins_sheet="MAE", is_detail=True, shows_n=False),
    "pearson": Name("Pearson", on_pins_sheet="Pearson", is_detail=True),
    "spearman": Name("Spearman", on_pins_sheet="Spearman", is_detail=True, shows_n=False),
    "kendall": Name("Kendall", is_detail=True, shows_n=False),
    "bad_passed": Name("Share of bad answers passed", "Bad answers passed"),
    "contradictions_passed": Name("Share of contradictions passed", "Contradictions passed"),
    "good_blocked": Name("Share of good answers blocked", "Good answers blocked"),
    "true_mean": Name("True mean of all rows"),
    "gap": Name("Whole gap", style="signed"),
    "part": Name("Part of the gap", style="signed"),
    "size_of_part": Name("Size of that part"),
    "kappa": Name("Kappa on the labelled claims", "Claim κ"),
    "kappa_on_same_claims": Name("Kappa on the claims with two labels"),
    "person_on_same_claims": Name("A person's agreement on those claims"),
    "failed": Name("Share of rows with no usable score", "No usable score"),
    "failed_among_bad": Name("Share of bad answers with no usable score", "Of bad answers"),
    "failed_among_good": Name("Share of good answers with no usable score", "Of good answers"),
    "reported_mean": Name("Mean that the framework would report", "The framework's mean"),
    # The figures of an oracle.
    "oracle_mean": Name("Mean"),
    "person_agreement": Name("A person's agreement, as kappa"),
    # The figures of a pair of pins.
    "difference": Name("Second less first"),
    "distance": Name("Mean distance"),
    "apart": Name("0.25 or more apart"),
}


class Measure(NamedTuple):
    """A figure with the words that go with it."""

    key: str
    title: str
    figure: Figure
    style: str = "figure"
    note: str = ""


def heading(key: str) -> str:
    """The figure's name over a column of a table."""
    return NAMES[key].short or NAMES[key].title


def _measure(key: str, figure: Figure, qualifier: str = "", note: str = "") -> Measure:
    return Measure(key, NAMES[key].title + qualifier, figure, NAMES[key].style, note)


def of_oracle(figures: OracleFigures) -> Iterator[Measure]:
    if figures.person_agreement is None:  # no labels are paired with these pins
        return
    yield _measure("oracle_mean", figures.mean)
    yield _measure("person_agreement", figures.person_agreement)
    estimate = figures.true_mean
    if estimate.more_labels:
        yield _measure("true_mean", estimate.mean, ", from the labels alone", estimate.advice)
    elif estimate.mean.n and estimate.mean.value is None:
        yield _measure("true_mean", estimate.mean, ", from the labels alone")


def of_pin(line: "Line") -> Iterator[Measure]:
    figures = line.figures
    weighted = ", weighted" if line.board.figures.is_weighted else ""
    yield _measure("mean", figures.mean, weighted)
    if figures.accuracy.bias.n:
        yield from _against_oracle(line)
    if claims := figures.claims:
        yield _measure("kappa", claims.kappa)
        if claims.person_agreement.n:
            yield _measure("kappa_on_same_claims", claims.kappa_on_same_claims)
            yield _measure("person_on_same_claims", claims.person_agreement)
    if failures := figures.failures:
        yield _measure("failed", failures.rate, note=failures.where)
        yield _measure("failed_among_bad", failures.among_bad)
        yield _measure("failed_among_good", failures.among_good)
        yield _measure("reported_mean", failures.reported_mean, weighted)


def _against_oracle(line: "Line") -> Iterator[Measure]:
    figures = line.figures
    yield from _accuracy(figures.accuracy)
    if figures.blind:
        for measure in _accuracy(figures.blind, ", against the blind labels"):
            yield measure._replace(key=f"blind_{measure.key}")
    at_threshold = f" at {line.threshold:g}, {line.status}"
    if line.was_chosen_by_labels:
        at_threshold += ", on the questions that did not choose it"
    yield _measure("bad_passed", line.errors.bad_passed, at_threshold)
    if line.board.has_claims:
        yield _measure("contradictions_passed", line.contradictions_passed, at_threshold)
    yield _measure("good_blocked", line.errors.good_blocked, at_threshold)
    if figures.true_mean.uses_scores:
        source = ", from the labels and these scores"
        yield _measure("true_mean", figures.true_mean.mean, source, figures.true_mean.advice)
    if figures.gap:
        yield _measure("gap", figures.gap.whole.signed)
    for bar in line.bars:
        note = "It is inside the pin's noise." if bar.is_noise else ""
        signed = _measure("part", bar.part.signed, f": {bar.part.title}", note)
        size = _measure("size_of_part", bar.part.absolute, f": {bar.part.title}")
        yield signed._replace(key=f"part_{bar.part.name}")
        yield size._replace(key=f"size_of_part_{bar.part.name}")


def _accuracy(accuracy: Accuracy, qualifier: str = "") -> Iterator[Measure]:
    yield _measure("auc", accuracy.auc, qualifier)
    yield _measure("bias", accuracy.bias, qualifier)
    yield _measure("mae", accuracy.mae, qualifier)
    yield _measure("pearson", accuracy.pearson, qualifier)
    yield _measure("spearman", accuracy.spearman, qualifier)
    yield _measure("kendall", accuracy.kendall, qualifier)
