"""An analysis as text. A figure is followed by its 95% interval."""

from collections.abc import Iterable, Iterator, Sequence

from evalapp.cli.shared.common import console, table
from evalapp.comparison.analysis.figures import OracleFigures
from evalapp.comparison.analysis.sections.pipeline import STAGES, Source
from evalapp.comparison.report import measures
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.measures import Measure
from evalapp.comparison.report.responses import Response
from evalapp.comparison.report.wording import told
from evalapp.filters import figure, signed, spaced
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure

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
    say(f"\n{found.heading}.")
    if not board.lines:
        say("There are no scores yet. Get some with `evalapp run`.")
    else:
        say(finding.headline, finding.detail, finding.cure and f"The cure: {finding.cure}")
    for sentence in filter(None, (finding.trust, *finding.cautions)):
        say(sentence)
    for alarm in found.slices.alarms:
        say(alarm.sentence)
    if found.unused_ratings:
        say("--ratings shows the figures against the imported ratings.")
    if found.unused_labels:
        say("--no-ratings shows the figures against the labels.")
    if found.is_unpaired:
        say("To pair a pin: evalapp pin DATASET PIN --pair-with rating")
    else:
        say(f"A bad answer is {found.bad_answer}.")
    listing((found.name.capitalize(), ""), map(_cells, measures.of_oracle(found)))
    for line in board.lines:
        listed = [*map(_cells, measures.of_pin(line)), *_beside_measures(line)]
        listing((line.pin.name, line.pin.short), listed)
    _between_pins(found)
    _slices(found)
    _versions(found)


def _cells(measure: Measure) -> Cells:
    value = counted(measure.figure, measure.style)
    return measure.title, f"{value}. {measure.note}" if measure.note else value


def _beside_measures(line: Line) -> Iterator[Cells]:
    figures = line.figures
    if figures.better == Direction.LOWER:
        yield "Better", "the lower score"
    if figures.differs:
        yield f"Differs from {figures.nearest}", "; ".join(figures.differs)
    if figures.bias_range:
        yield "Bias with disputes", " to ".join(map(signed, figures.bias_range))
    for labelled, counts in figures.claims.matrix.items() if figures.claims else ():
        judged = ", ".join(f"“{word}” {count:,}" for word, count in counts.items())
        yield f"Labelled {spaced(labelled)}", f"judged {judged}"
    if failed := figures.failures:
        kinds = (f"{kind.rows:,} {kind.outcome} ({kind.returned})" for kind in failed.kinds)
        yield "No usable score", ", ".join(kinds)
        yield "Mean, had they scored", " to ".join(map(figure, failed.mean_range))
    if figures.noise:
        yield "Noise", noise_of(line)
    if line.reviews:
        sides = (f"{words.lower()} {count:,}" for words, count in line.reviews)
        yield "Right in the review", ", ".join(sides)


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
            (f"Ranking, on the {ranking.n:,} rows that all scored", "AUC", "Behind", "Mean error"),
            (
                (place.name, told(place.auc), told(place.behind) if rank else "", told(place.mae))
                for rank, place in enumerate(ranking.places)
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
        ("Going by", "Where both answer", "With declines as the worst", "Worse", "Better", ""),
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
