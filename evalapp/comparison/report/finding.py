"""The comparison in a few plain sentences, by fixed rules."""

from dataclasses import dataclass, field, replace

from evalapp.comparison.analysis.figures import OracleFigures, PinFigures
from evalapp.comparison.analysis.sections.parts import REST
from evalapp.comparison.report.cures import without_definition
from evalapp.comparison.report.wording import told
from evalapp.filters import adding_up, figure, signed
from evalapp.judging.models import Pin
from evalapp.stats.auc import CHANCE
from evalapp.stats.figure import ENOUGH_ROWS, Figure

NOTICEABLE = 0.05
TRACKS = 0.5  # under this Spearman, a pin does not follow the oracle
USEFUL = 0.7  # under this AUC, a pin is not to be trusted on a single row
GOOD = 0.8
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
    """Without its cautions, which the board adds."""
    if found.is_unpaired:
        detail = (
            "The 1-to-5 rating asks how good an answer is as a whole, which may be another "
            "question. If it is the same one, pair the pin with the rating."
        )
        headline = "No labels are known to ask what this metric asks."
        return Finding(headline, detail, trust=_between_pins(found))
    measured = [one for one in found.pins if one.accuracy.bias.n >= ENOUGH_ROWS]
    if not measured:
        most = max((one.accuracy.bias.n for one in found.pins), default=0)
        detail = (
            f"A finding takes {ENOUGH_ROWS} rows with both an oracle and a usable score, "
            f"and the most that a pin has is {most}."
        )
        return Finding(f"{TOO_FEW}.", detail, trust=_between_pins(found))
    measured.sort(key=lambda one: -abs(one.accuracy.bias.value or 0))
    trust, apart = _trust(found, measured), [one for one in measured if not _is_close(one)]
    if (worst := next(filter(_side, apart), None)) is None:
        return replace(_without_bias(found, measured, apart), trust=trust)
    pin, bias = pins[worst.pin], worst.accuracy.bias
    subject = f"With its scale turned round, {worst.name}" if worst.is_reversed else worst.name
    headline = (
        f"{subject} scores {bias.n:,} answers {figure(abs(bias.value or 0))} "
        f"{'above' if bias.is_above() else 'below'} the {found.name} on average"
        f"{_because(worst, pin)}."
    )
    cure = without_definition(pin) if worst.gap and worst.gap.part("definition") else ""
    return Finding(headline, _detail(worst), cure, pin.present_judge, trust)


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
    # Where most answers are good, a score that passes everything has little bias too.
    for figures in measured:
        auc = figures.accuracy.auc
        if auc.value is not None and not auc.is_above(CHANCE):
            useless = f"{figures.name} is not shown to tell bad answers from good ones."
            return Finding(useless, f"{headline} {detail}")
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
    """Which pin tells bad answers from good ones best, and how well."""
    undefined = [figures for figures in measured if figures.accuracy.auc.value is None]
    if len(undefined) == len(measured):
        subject = measured[0].name if len(measured) == 1 else "any pin"
        why = undefined[0].accuracy.auc.why
        return f"Whether {subject} tells bad answers from good ones is unknown: {why}."
    if len(measured) == 1:
        return _how_well(measured[0].name, measured[0].accuracy.auc)
    if not found.ranking or found.ranking.n < ENOUGH_ROWS:
        return "The pins share too few labelled rows to be ranked."
    first, *others = found.ranking.places
    rival = next((place for place in others if not place.behind.is_above()), None)
    if rival is None:
        lead = (
            f"{first.name} ranks first: its AUC is {told(others[0].behind)} above the next pin's."
        )
    elif rival.behind.interval == (0, 0):
        lead = f"{first.name} and {rival.name} do equally well."
    else:
        lead = f"Whether {first.name} or {rival.name} does better is still open."
    if any(figures.accuracy.auc.n > found.ranking.n for figures in measured):
        lead += f" That is on the {found.ranking.n:,} rows that all ranked pins scored."
    return f"{_how_well(first.name, first.auc)} {lead}"


def _how_well(name: str, auc: Figure) -> str:
    if auc.is_above(GOOD):
        words = "tells bad answers from good ones well"
    elif not auc.is_above(CHANCE):
        words = "is not shown to tell bad answers from good ones"
    elif auc.is_below(USEFUL):
        words = "tells bad answers from good ones too poorly to be trusted on a single row"
    else:
        words = "tells bad answers from good ones better than chance"
    return f"{name} {words}: AUC {told(auc)}, where guessing gives {CHANCE}."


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
