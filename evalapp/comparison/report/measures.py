"""A pin's figures under their names, for the outputs that list them: text and the workbook."""

from collections.abc import Iterator
from typing import NamedTuple

from evalapp.comparison.analysis.figures import OracleFigures
from evalapp.comparison.analysis.sections.accuracy import Accuracy
from evalapp.comparison.report.board import Line
from evalapp.stats.figure import Figure


class Measure(NamedTuple):
    title: str
    figure: Figure
    style: str = "figure"
    note: str = ""


def of_oracle(found: OracleFigures) -> Iterator[Measure]:
    if found.person_agreement is None:
        return
    yield Measure("Mean", found.mean)
    yield Measure("A person's agreement, as kappa", found.person_agreement)
    estimate, title = found.true_mean, "True mean of all rows, from the labels alone"
    if estimate.more_labels:
        yield Measure(title, estimate.mean, note=estimate.advice)
    elif estimate.mean.n and estimate.mean.value is None:
        yield Measure(title, estimate.mean)


def of_pin(line: Line) -> Iterator[Measure]:
    figures = line.figures
    weighted = ", weighted" if line.board.found.is_weighted else ""
    yield Measure(f"Mean of the usable scores{weighted}", figures.mean)
    if figures.accuracy.bias.n:
        yield from _against_oracle(line)
    if claims := figures.claims:
        yield Measure("Kappa on the labelled claims", claims.kappa)
        if claims.person_agreement.n:
            yield Measure("Kappa on the claims with two labels", claims.kappa_on_same_claims)
            yield Measure("A person's agreement on those claims", claims.person_agreement)
    if failures := figures.failures:
        yield Measure("Share of rows with no usable score", failures.rate, note=failures.where)
        yield Measure("Share of bad answers with no usable score", failures.among_bad)
        yield Measure("Share of good answers with no usable score", failures.among_good)
        yield Measure(f"Mean that the framework would report{weighted}", failures.reported_mean)


def _against_oracle(line: Line) -> Iterator[Measure]:
    figures = line.figures
    yield from _accuracy(figures.accuracy, "")
    if figures.blind:
        yield from _accuracy(figures.blind, ", against the blind labels")
    at = f"at {line.threshold:g}, {line.status}"
    if line.was_chosen_by_labels:
        at += ", on the questions that did not choose it"
    yield Measure(f"Share of bad answers passed {at}", line.errors.bad_passed)
    if line.board.has_claims:
        yield Measure(f"Share of contradictions passed {at}", line.contradictions_passed)
    yield Measure(f"Share of good answers blocked {at}", line.errors.good_blocked)
    if figures.true_mean.uses_scores:
        true_mean = figures.true_mean
        title = "True mean of all rows, from the labels and these scores"
        yield Measure(title, true_mean.mean, note=true_mean.advice)
    if figures.gap:
        yield Measure("Whole gap", figures.gap.whole.signed, "signed")
    for bar in line.bars:
        note = "It is inside the pin's noise." if bar.is_noise else ""
        yield Measure(f"Part of the gap: {bar.part.title}", bar.part.signed, "signed", note)
        yield Measure(f"Size of that part: {bar.part.title}", bar.part.absolute)


def _accuracy(accuracy: Accuracy, against: str) -> Iterator[Measure]:
    yield Measure(f"AUC: how often a good answer outscores a bad one{against}", accuracy.auc)
    yield Measure(f"Bias: the score less the oracle{against}", accuracy.bias, "signed")
    yield Measure(f"Mean error{against}", accuracy.mae)
    yield Measure(f"Pearson{against}", accuracy.pearson)
    yield Measure(f"Spearman{against}", accuracy.spearman)
    yield Measure(f"Kendall{against}", accuracy.kendall)
