"""What a gold run gives a framework in place of its own extraction: the people's claims."""

from evalapp.judging.measurement.findings import Findings
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import ASKING, Step, Verdict
from labeling.text.storable import digest


def gold_claims(ledger: Ledger, pin: Pin) -> Findings | None:
    """None while the row has no oracle for this pin."""
    if not pin.metric or pin.split != Split.CLAIMS or pin.metric.oracle not in ledger.state.oracles:
        return None
    if pin.metric.oracle == Oracle.FAITHFULNESS:
        return Findings(claims=_claims(ledger, Step.SUPPORT))
    return Findings(
        claims=_claims(ledger, Step.IN_REFERENCE), reference_claims=_claims(ledger, Step.IN_ANSWER)
    )


def claims_digest(findings: Findings) -> str:
    return digest(findings.claims, findings.reference_claims)


def _claims(ledger: Ledger, step: Step) -> list[str]:
    part = ASKING[step].part
    assert part
    return [
        claim.text
        for claim in ledger.current_claims(part)
        if ledger.tally(Item(step, claim.pk)).settled != Verdict.NOT_A_CLAIM
    ]
