"""An analysis as text. A figure is followed by its 95% interval."""

from collections.abc import Iterable, Iterator, Sequence

from evalapp.cli.common import console, table
from evalapp.comparison.board import Board, Line
from evalapp.comparison.figures import OracleFigures
from evalapp.comparison.inference.figures import Figure
from evalapp.comparison.responses import Response
from evalapp.comparison.sections.accuracy import Accuracy
from evalapp.comparison.sections.pipeline import STAGES, Source
from evalapp.comparison.wording import told
from evalapp.filters import figure, signed, spaced

Cells = Sequence[str]


def say(*sentences: str) -> None:
    """Unbroken, so that a search finds a sentence whatever the terminal's width."""
    console().print(" ".join(filter(None, sentences)), soft_wrap=True)


def listing(headers: Cells, rows: Iterable[Cells]) -> None:
    listed = table(*headers)
    for row in rows:
        listed.add_row(*row)
    if listed.row_count:
        console().print("", listed)


def counted(found: Figure, style: str = "figure") -> str:
    return told(found, style) + f", n {found.n:,}" * (
        found.value is not None and found.count is None
    )


def of_oracle(board: Board) -> None:
    found, finding = board.found, board.finding
    say(f"\n{found.heading}, whose mean is {counted(found.mean)}.")
    if not board.lines:
        say("There are no scores yet. Get some with `evalapp run`.")
    else:
        say(finding.headline, finding.detail, finding.cure and f"The cure: {finding.cure}")
    for sentence in filter(None, (finding.trust, *finding.cautions)):
        say(sentence)
    for alarm in found.slices.alarms:
        say(alarm.sentence)
    if found.out_of_turn:
        say(f"Labelled out of turn, and so in no figure: {found.out_of_turn:,} rows.")
    if found.ceiling and found.ceiling.value is not None:
        say(f"The labels agree at alpha {counted(found.ceiling)}, the ceiling for kappa.")
    say(f"A bad answer is {found.bad_answer}.")
    for line in board.lines:
        listing((line.pin.short, line.pin.name), (*_against_oracle(line), *_why(line)))
    _between_pins(found)
    _slices(found)
    _versions(found)


def _against_oracle(line: Line) -> Iterator[Cells]:
    one, errors = line.figures, line.errors
    if line.pin.is_local:
        yield "Judge", "`local` is a small English classifier, not a language model."
    if one.differs:
        yield f"Differs from {one.nearest}", "; ".join(one.differs)
    yield "Mean", counted(one.mean)
    if not one.accuracy.bias.n:
        return
    yield from _accuracy(one.accuracy, "")
    if one.blind:
        yield from _accuracy(one.blind, ", blind labels")
    if one.bias_range:
        yield "Bias with disputes", " to ".join(map(signed, one.bias_range))
    yield "Threshold", f"{line.threshold:g}, {line.status}"
    yield "  bad answers passed", told(errors.bad_passed)
    yield "  contradictions passed", told(line.contradictions_passed)
    yield "  good answers blocked", told(errors.good_blocked)
    if (true := one.true_mean).more_labels:
        how = f"; from the labels alone, as {true.unscored:,} rows are not scored"
        yield "True mean", counted(true.mean) + how * (not true.uses_scores) + f". {true.advice}"


def _accuracy(found: Accuracy, against: str) -> Iterator[Cells]:
    yield f"Bias{against}", counted(found.bias, "signed")
    yield f"Mean error{against}", told(found.mae)
    for name in ("pearson", "spearman", "kendall"):
        yield f"{name.capitalize()}{against}", told(getattr(found, name))


def _why(line: Line) -> Iterator[Cells]:
    one = line.figures
    if one.gap:
        yield "Gap", counted(one.gap.whole.signed, "signed")
    for bar in line.bars:
        noise = ", inside its noise" * bar.is_noise
        yield (
            f"  {bar.part.title}",
            f"{told(bar.shown, 'signed')}; absolute {told(bar.part.absolute)}{noise}",
        )
    if one.claims:
        yield "Claim kappa", counted(one.claims.kappa)
        for labelled, counts in one.claims.matrix.items():
            judged = ", ".join(f"“{word}” {count:,}" for word, count in counts.items())
            yield f"  {spaced(labelled)}", f"judged {judged}"
    if failed := one.failures:
        yield (
            "No usable score",
            ", ".join(f"{k.rows:,} {k.outcome} ({k.returned})" for k in failed.kinds),
        )
        yield "  the framework's mean", counted(failed.reported_mean)
        yield "  had they scored", " to ".join(map(figure, failed.mean_range))
        yield "  of bad answers", told(failed.among_bad)
        yield "  of good answers", f"{told(failed.among_good)}. {failed.where}"
    if one.noise:
        yield "Noise", noise_of(line)
    if line.reviews:
        yield (
            "Right in the review",
            ", ".join(f"{w.lower()} {count:,}" for w, count in line.reviews),
        )


def noise_of(line: Line) -> str:
    if not (noise := line.figures.noise):
        return "not repeated"
    return (
        f"{told(noise.changed)} scores changed, by {told(noise.distance)} on average; "
        f"19 in 20 move at most {figure(noise.band)}"
    )


def _between_pins(found: OracleFigures) -> None:
    if ranking := found.ranking:
        listing(
            (
                f"Closest, on the {ranking.n:,} rows that all scored",
                "Mean error",
                "More than the first",
            ),
            (
                (one.name, told(one.mae), told(one.behind, "signed") * bool(place))
                for place, one in enumerate(ranking.places)
            ),
        )
    listing(
        ("Pin against pin", "Second less first", "Mean distance", "0.25 or more apart", "Spearman"),
        (
            (
                f"{one.first_name} {one.first}\n{one.second_name} {one.second}",
                counted(one.difference, "signed"),
                *map(told, (one.distance, one.apart, one.spearman)),
            )
            for one in found.pairs
        ),
    )


def _slices(found: OracleFigures) -> None:
    listing(
        ("Slice", "Rows", "Oracle", *(f"{one.name} {one.pin}" for one in found.pins)),
        (
            (one.key, f"{one.rows:,}", *map(counted, (one.oracle, *one.means)))
            for one in found.slices.slices
        ),
    )


def _versions(found: OracleFigures) -> None:
    if not (one := found.versions):
        return
    say(
        f"\nRAG version {one.before} answers {told(one.answered_before)} shared questions, "
        f"and {one.after} {told(one.answered_after)}."
    )
    listing(
        ("Going by", "Where both answer", "With declines as 0", "Worse", "Better", ""),
        (
            (
                change.name,
                *(counted(both, "signed") for both in (change.difference, change.with_declines)),
                *(f"{change.worse:,}", f"{change.better:,}", change.sentence),
            )
            for change in one.changes
        ),
    )


def of_pipeline(sources: list[Source]) -> None:
    rows = ((one.name, *map(told, one.stages.values())) for one in sources)
    listing(("Where the pipeline fails", *STAGES.values()), rows)


def of_controls(responses: list[Response]) -> None:
    verdicts = {True: "yes", False: "no", None: "too few to tell"}
    listing(
        ("Controls", "With", "It should", "Before", "After", "Mean move", "Does it?"),
        (
            (
                *(one.name, one.words.lower(), one.should),
                *(figure(one.before.value), figure(one.after.value)),
                *(counted(one.moved), verdicts[one.responds]),
            )
            for one in responses
        ),
    )
