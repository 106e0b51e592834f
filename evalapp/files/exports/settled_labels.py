"""The labels that count on a row, in the short form that the frameworks' exports carry.

They name no person, since such a file is often committed or passed on.
"""

from labeling.annotation.labels.ledger import Item, Ledger
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Json


def settled_labels(ledger: Ledger) -> Json | None:
    """None if no label counts on the row."""
    claims: list[Json] = [
        {"text": claim.text} | _verdicts(ledger, Item(Step.SUPPORT, claim.pk))
        for claim in ledger.current_claims(Part.ANSWER)
    ]
    if not (ledger.state.oracles or any(claim["labels"] for claim in claims)):
        return None
    return {"kind": ledger.dataset.oracle_name, "oracles": ledger.state.oracles, "claims": claims}


def _verdicts(ledger: Ledger, item: Item) -> Json:
    labels = [
        {"verdict": label.verdict, "source": label.source, "decision": label.is_decision}
        for label in ledger.counted_with_decision(item)
    ]
    return {"verdict": ledger.tally(item).verdict, "labels": labels}
