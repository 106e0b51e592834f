"""The labels that count on a row, in the short form that the frameworks' exports carry."""

from evalapp.files.exports.selection import Selection
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Json


def settled_labels(ledger: Ledger, selection: Selection) -> Json | None:
    """None if no label counts on the row."""
    claims = [
        {"text": claim.text} | _verdicts(ledger, Item(Step.SUPPORT, claim.pk), selection)
        for claim in ledger.current_claims(Part.ANSWER)
    ]
    if not (ledger.state.oracles or any(claim["labels"] for claim in claims)):
        return None
    return {"kind": ledger.dataset.oracle_name, "oracles": ledger.state.oracles, "claims": claims}


def _verdicts(ledger: Ledger, item: Item, selection: Selection) -> Json:
    labels = [
        {
            "annotator": selection.name_to_show(label.annotator),
            "verdict": label.verdict,
            "source": label.source,
            "decision": label.is_decision,
        }
        for label in ledger.counted_with_decision(item)
    ]
    return {"verdict": ledger.tally(item).verdict, "labels": labels}
