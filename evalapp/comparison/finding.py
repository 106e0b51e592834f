"""The comparison in a few plain sentences, by fixed rules."""

from dataclasses import dataclass, field, replace

from evalapp.comparison.cautions import cautions_about
from evalapp.comparison.cures import without_definition
from evalapp.comparison.figures import OracleFigures, PinFigures
from evalapp.comparison.inference.figures import ENOUGH_ROWS
from evalapp.comparison.sections.parts import REST
from evalapp.comparison.wording import told
from evalapp.filters import adding_up, figure, signed
from evalapp.judging.models import Pin

NOTICEABLE = 0.05
TRACKS = 0.5  # under this Spearman, a pin is not to be trusted
TOO_FEW = "Too few labels to tell"
_BECAUSE = {
    "definition": "of its formula",
    "verdict": "of its judge's verdicts",
    "extraction": "of the claims that it extracts",
    REST: "of its judge's claims and verdicts",
}


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str = ""
    cure: str = ""  # the spec of a pin that would remove the definition part
    judge: str = ""
    trust: str = ""
    cautions: list[str] = field(default_factory=list)


def finding(found: OracleFigures, pins: dict[str, Pin]) -> Finding:
    measured = [one for one in found.pins if one.accuracy.bias.n >= ENOUGH_ROWS]
    cautions = list(cautions_about(found))
    if not measured:
        most = max((one.accuracy.bias.n for one in found.pins), default=0)
        detail = (
            f"A finding takes {ENOUGH_ROWS} rows with both an oracle and a usable score, "
            f"and the most that a pin has is {most}."
        )
        return Finding(f"{TOO_FEW}.", detail, trust=_between_pins(found), cautions=cautions)
    measured.sort(key=lambda one: -abs(one.accuracy.bias.value or 0))
    trust, apart = _trust(found, measured), [one for one in measured if not _is_close(one)]
    if (worst := next(filter(_side, apart), None)) is None:
        return replace(_without_bias(found, measured, apart), trust=trust, cautions=cautions)
    pin, bias = pins[worst.pin], worst.accuracy.bias
    headline = (
        f"{worst.name} scores {bias.n:,} answers {figure(abs(bias.value or 0))} "
        f"{'above' if bias.is_above() else 'below'} the {found.name} on average"
        f"{_because(worst, pin)}."
    )
    cure = without_definition(pin) if worst.gap and worst.gap.part("definition") else ""
    return Finding(headline, _detail(worst), cure, pin.judge, trust, cautions)


def _without_bias(
    found: OracleFigures, measured: list[PinFigures], apart: list[PinFigures]
) -> Finding:
    if apart:
        headline = f"{TOO_FEW} whether {apart[0].name} scores above or below the {found.name}."
        detail = _doubt(apart[0])
    else:
        headline = (
            f"On average, no pin with {ENOUGH_ROWS} rows or more is as far as {NOTICEABLE} "
            f"from the {found.name}."
        )
        furthest = max(one.accuracy.mae.value or 0 for one in measured)
        detail = f"Row by row, the mean absolute error is up to {figure(furthest)}."
    # Errors that cancel leave no bias, and must not pass for good news.
    for one in (one for one in measured if one.accuracy.spearman.is_below(TRACKS)):
        size = figure(one.accuracy.mae.value)
        poor = f"{one.name} does not follow the {found.name}: row by row it is {size} away."
        return Finding(poor, f"{headline} {detail}")
    return Finding(headline, detail)


def _bounds(one: PinFigures) -> list[float]:
    """All that the bias may be: by chance, once disputes are settled, and against blind labels."""
    bias = one.accuracy.bias
    if bias.value is None or bias.interval is None:
        return [-1, 1]
    shifts = [end - bias.value for end in one.bias_range or ()]
    if one.blind and one.blind.bias.value is not None and one.blind.bias.n >= ENOUGH_ROWS:
        shifts.append(one.blind.bias.value - bias.value)
    return [end + shift for end in bias.interval for shift in (0, *shifts)]


def _is_close(one: PinFigures) -> bool:
    return max(map(abs, _bounds(one))) < NOTICEABLE


def _side(one: PinFigures) -> bool:
    return min(_bounds(one)) > 0 or max(_bounds(one)) < 0


def _doubt(one: PinFigures) -> str:
    bias = one.accuracy.bias
    sentences = [f"Its bias is {told(bias, 'signed')} on {bias.n:,} rows."]
    if one.bias_range:
        low, high = map(signed, one.bias_range)
        sentences.append(f"Open disputes could put it anywhere from {low} to {high}.")
    if one.blind:
        sentences.append(f"Against the blind labels it is {told(one.blind.bias, 'signed')}.")
    return " ".join(sentences)


def _because(one: PinFigures, pin: Pin) -> str:
    if not one.gap or not (whole := one.gap.whole.signed.value):
        return ""
    chief = max(one.gap.parts, key=lambda part: (part.signed.value or 0) / whole)
    if one.gap.part(chief.name) / whole <= 0.5 or whole * (one.accuracy.bias.value or 0) < 0:
        return ""
    if chief.name == "definition" and pin.unsupported_passes and whole > 0:
        return ", mostly because it lets unsupported claims pass"
    return f", mostly because {_BECAUSE[chief.name]}"


def _detail(one: PinFigures) -> str:
    sentences = []
    if one.gap and one.gap.part("definition"):
        first, *others = adding_up([part.signed.value or 0 for part in one.gap.parts])
        rest = sum(others)
        rows = one.gap.whole.signed.n
        where = f"On {rows:,} of those rows, its" if rows < one.accuracy.bias.n else "Its"
        sentences.append(
            f"{where} formula accounts for {signed(first)}, and the judge for {signed(rest)}."
        )
    if one.blind:
        sentences.append(f"Against the blind labels its bias is {told(one.blind.bias, 'signed')}.")
    return " ".join(sentences)


def _trust(found: OracleFigures, measured: list[PinFigures]) -> str:
    ranking, best, lead = found.ranking, measured[0], ""
    if len(measured) > 1:
        if not ranking or ranking.n < ENOUGH_ROWS:
            return "The pins share too few labelled rows to be ranked."
        first, second = ranking.places[:2]
        best = next(one for one in measured if one.pin == first.pin)
        if second.behind.interval == (0, 0):
            lead = f"{first.name} and {second.name} are equally close to the oracle. "
        elif second.behind.is_above():
            by = told(second.behind)
            lead = f"{first.name} is the closest: its mean error is {by} below the next pin's. "
        else:
            lead = f"Whether {first.name} or {second.name} is closer is still open. "
    rank = best.accuracy.spearman
    if rank.value is None:
        return f"{lead}Whether {best.name} tells good answers from bad is unknown: {rank.why}."
    if rank.is_above(TRACKS):
        words = "orders the answers much as the oracle does"
    elif rank.is_below(TRACKS):
        words = "does not order the answers well enough to be trusted on a single row"
    elif rank.is_above():
        words = "orders the answers somewhat as the oracle does"
    else:
        words = "is not shown to order the answers as the oracle does"
    subject = "It" if "is the closest" in lead or (not lead and len(found.pins) == 1) else best.name
    return f"{lead}{subject} {words}: Spearman {told(rank)}."


def _between_pins(found: OracleFigures) -> str:
    """What can be said before there are labels."""
    measured = [pair for pair in found.pairs if pair.difference.n >= ENOUGH_ROWS]
    if not measured:
        return ""
    pair = max(measured, key=lambda one: one.distance.value or 0)
    return (
        f"On the {pair.difference.n:,} rows that both scored, {pair.second_name} differs from "
        f"{pair.first_name} by {told(pair.difference, 'signed')} on average, and by "
        f"{figure(pair.distance.value)} row by row."
    )
