"""The comparison in one sentence, by fixed rules."""

from dataclasses import dataclass

from evalapp.comparison.overview import PinResults
from evalapp.filters import figure, signed
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.models import Pin
from labeling.errors import InputError

ENOUGH_ROWS = 30
NOTICEABLE = 0.05


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str = ""
    cure: str = ""  # the spec of a pin that would remove the definition part
    judge: str = ""


def finding(pins: list[PinResults], oracle_name: str) -> Finding:
    measured = [one for one in pins if one.vs_oracle.n >= ENOUGH_ROWS]
    if not measured:
        most = max((one.vs_oracle.n for one in pins), default=0)
        return Finding(
            "Too few labels to tell.",
            f"A finding takes {ENOUGH_ROWS} rows with both an oracle and a usable score, "
            f"and the most that a pin has is {most}.",
        )
    worst = max(measured, key=lambda one: abs(one.vs_oracle.bias or 0))
    bias, rows = worst.vs_oracle.bias or 0, worst.vs_oracle.n
    if abs(bias) < NOTICEABLE:
        furthest = max(one.vs_oracle.mae or 0 for one in measured)
        return Finding(
            f"On average, no pin with {ENOUGH_ROWS} rows or more is as far as {NOTICEABLE} "
            f"from the {oracle_name}.",
            f"Row by row, the mean absolute error is up to {figure(furthest)}.",
        )
    headline = (
        f"{worst.pin.name} scores {rows:,} answers {figure(abs(bias))} "
        f"{'above' if bias > 0 else 'below'} the {oracle_name} on average."
    )
    if worst.definition is None:
        return Finding(headline)
    if not worst.definition:
        return Finding(
            headline, "None of that is its formula: it is the judge's claims and verdicts."
        )
    pin, is_lenient = worst.pin, worst.pin.unsupported_passes and worst.definition > 0
    # From the rounded figures, so that the sentence adds up.
    rest = round(worst.definition + (worst.remainder or 0), 2) - round(worst.definition, 2)
    detail = (
        f"Its formula {'lets unsupported claims pass, which ' * is_lenient}accounts for "
        f"{signed(worst.definition)}; "
        f"the judge's claims and verdicts account for {signed(rest)}."
    )
    return Finding(headline, detail, _penalized(pin) if is_lenient else "", pin.judge)


def _penalized(pin: Pin) -> str:
    try:
        metric, options = parse_spec(pin.spec)
    except InputError:  # an imported pin's spec may be any text
        return ""
    return write_spec(metric, options | {"penalize_ambiguous_claims": True})
