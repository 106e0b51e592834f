"""Stores the claims that a model has drafted for a row, and any verdicts on them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from labeling.annotation.labels import claims
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Ledger, load_one
from labeling.annotation.labels.suggestions import Suggester
from labeling.annotation.models import Claim, Label, Origin, Source
from labeling.datasets.models import Dataset
from labeling.oracle.steps import Part, Step, Verdict
from labeling.text.storable import Json


class Proposal(NamedTuple):
    text: str
    verdict: Verdict | None = None
    evidence: Evidence | None = None


@transaction.atomic
def propose_claims(
    dataset: Dataset, row_id: int, proposals: Sequence[Proposal], model: str, reason: str
) -> None:
    """The first annotator starts from these. Claims that someone has shaped stay as they are."""
    ledger = load_one(dataset, row_id, lock=True)
    if Part.ANSWER in ledger.state.fixed_parts:
        return
    wordings = [claims.Wording(text=proposal.text) for proposal in proposals]
    stored = claims.set_claims(ledger, Part.ANSWER, wordings, model, reason)
    suggester = Suggester(ledger)
    labels = [
        Label(
            row=ledger.row,
            step=Step.SUPPORT,
            claim=claim,
            verdict=proposal.verdict,
            evidence=_close_quote(ledger, suggester, claim, proposal.evidence),
            annotator=model,
            source=Source.MODEL,
            origin=Origin.DRAFTED,
        )
        for claim, proposal in zip(stored, proposals, strict=True)
        if proposal.verdict
    ]
    ledger.append(labels)
    if labels and dataset.model_labelled:  # The labels count there, so their claims must stay.
        claims.fix_claims(ledger, Part.ANSWER)
    ledger.save()


def _close_quote(
    ledger: Ledger, suggester: Suggester, claim: Claim, quote: Evidence | None
) -> Json | None:
    """The verdict stays without a far quote, or a model's labels would lose their bad claims."""
    evidence = quote.located(ledger.row.source_texts) if quote else None
    return None if suggester.is_far_suggestion(claim, evidence) else evidence
