"""The claims of a gold run: a framework judges the people's claims, and extracts none itself."""

from collections.abc import Callable, Iterable

from evalapp.judging.measurement.findings import Findings
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import STEPS, Part, Verdict
from labeling.text.storable import digest

# Gives the text and the settled verdict of each claim that a step asks about.
JudgedClaims = Callable[[str], Iterable[tuple[str, str | None]]]


def gold_claims(ledger: Ledger, pin: Pin) -> Findings | None:
    """None while the row has no oracle for this pin."""
    if not pin.metric or pin.split != Split.CLAIMS or pin.metric.oracle not in ledger.state.oracles:
        return None

    def judged(step: str) -> list[tuple[str, str | None]]:
        part = STEPS[step].part
        assert part
        claims = ledger.current_claims(part)
        return [(claim.text, ledger.tally(Item(step, claim.pk)).settled) for claim in claims]

    return claims_for_oracle(pin.metric.oracle, judged)


def claims_for_oracle(oracle: str, judged: JudgedClaims) -> Findings:
    """The claims that make this oracle, without those that people marked as not a claim."""
    texts_by_part = {
        STEPS[step].part: [text for text, verdict in judged(step) if verdict != Verdict.NOT_A_CLAIM]
        for step in ORACLES[oracle].steps
    }
    return Findings(
        claims=texts_by_part[Part.ANSWER], reference_claims=texts_by_part.get(Part.REFERENCE)
    )


def claims_digest(findings: Findings) -> str:
    return digest(findings.claims, findings.reference_claims)
