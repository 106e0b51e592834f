"""What the comparison needs of each row's labels, read without a ledger wherever that will do."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db.models import Q

from evalapp.judging.scores.gold import claims_digest, claims_for_oracle
from labeling.annotation.labels.blind import as_blind
from labeling.annotation.labels.ledger import Ledger, in_batches, load
from labeling.annotation.models import Claim, ClaimSet, Label, RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Settled
from labeling.oracle.steps import ASKING, Part, Step


@dataclass(slots=True)
class RowLabels:
    claims: dict[str, list[str]]  # by part
    settled: dict[Step, Settled]
    blind: "tuple[RowState, RowLabels] | None" = None  # where something is not blind
    _digests: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, ledger: Ledger) -> "RowLabels":
        claims = {part.value: [one.text for one in ledger.current_claims(part)] for part in Part}
        labelled = {label.step for label in ledger.history}
        steps = [step for step in ledger.possible_steps() if step in labelled]
        return cls(claims, {step: ledger.settled(step) for step in steps})

    def judged(self, step: Step) -> list[tuple[str, str | None]]:
        """Each claim of the step with its verdict, if it has one."""
        texts = self.claims.get(ASKING[step].part or "", [])
        return list(zip(texts, self.settled.get(step) or [None] * len(texts), strict=False))

    def verdict_on_row(self, step: Step) -> str | None:
        return next(iter(self.settled.get(step, ())), None)

    def gold_digest(self, oracle: str) -> str:
        """Of the claims that a gold run would be given now."""
        if oracle not in self._digests:
            self._digests[oracle] = claims_digest(claims_for_oracle(oracle, self.judged))
        return self._digests[oracle]


def load_labels(dataset: Dataset, verdicts: Mapping[int, Settled]) -> dict[int, RowLabels]:
    """For the rows given, each with its settled verdicts on the answer's claims."""
    claims: dict[int, dict[str, list[str]]] = defaultdict(dict)
    intricate: dict[int, bool] = defaultdict(bool)  # whether anything on the row is not blind
    for batch in in_batches(verdicts):
        current = Claim.objects.filter(row__in=batch, position__isnull=False).order_by("position")
        for row_id, part, text in current.values_list("row", "part", "text"):
            claims[row_id].setdefault(part, []).append(text)
        others = Label.objects.filter(~Q(step=Step.SUPPORT) | Q(blind=False), row__in=batch)
        for row_id, is_blind in others.values_list("row", "blind").distinct():
            intricate[row_id] |= not is_blind
        revised = ClaimSet.objects.filter(row__in=batch, blind=False).values_list("row", flat=True)
        intricate |= dict.fromkeys(revised, True)
    found = dict.fromkeys(verdicts, RowLabels({}, {}))  # one for all the rows without a claim
    found |= {pk: RowLabels(own, {Step.SUPPORT: verdicts[pk]}) for pk, own in claims.items()}
    for batch in in_batches(sorted(intricate)):
        claim_sets = defaultdict(list)
        seen = [pk for pk in batch if intricate[pk]]
        for one in ClaimSet.objects.filter(row__in=seen).order_by("pk"):
            claim_sets[one.row_id].append(one)
        for ledger in load(dataset, batch):
            pk = ledger.row.pk
            found[pk] = RowLabels.of(ledger)
            if intricate[pk] and (blind := as_blind(ledger, claim_sets[pk])):
                found[pk].blind = blind.state, RowLabels.of(blind)
    return found
