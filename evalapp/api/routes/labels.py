"""The route that lists a dataset's labels. `queue` has the routes that give labels."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from ninja import Query, Router

from evalapp.api.access import ANY_ROLE, ApiRequest, require_lead
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document, Id
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Ledger, item_of, load
from labeling.annotation.models import Label, Origin, Source
from labeling.datasets.access import rows_of_version
from labeling.datasets.models import Dataset
from labeling.errors import blaming
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Name

dataset_router = Router(tags=["Labels"])


class StoredClaim(Document):
    id: int
    part: Part
    text: str


class StoredLabel(Document):
    """One verdict on a claim, on a chunk or, with neither, on the row. It never changes."""

    id: int
    row_id: int
    step: Step
    claim: StoredClaim | None
    chunk: int | None
    verdict: str
    evidence: Evidence | None
    note: str
    annotator: str
    source: Source
    origin: Origin
    time: datetime
    decision: bool
    """A lead's, which settles the claim."""
    blind: bool
    """False if its author had seen the row's scores."""
    assisted: bool
    late: bool
    counts: bool
    """False once it is replaced or outdated, its claim is revised away or its row is excluded.
    Also false for a model's label, unless the dataset is model-labelled."""


class LabelQuery(Paging):
    row_id: Id | None = None
    rag_version: Name = ""
    """For leads."""
    annotator: Name = ""
    step: Step | None = None
    verdict: Name = ""
    source: Source | None = None


@dataset_router.get("/labels", response=Page[StoredLabel], auth=ANY_ROLE)
def list_labels(request: ApiRequest, query: Query[LabelQuery]) -> Page[StoredLabel]:
    """Every label ever made, the replaced ones too. An annotator gets only their own."""
    filters = query.model_dump(exclude={"rag_version", *Paging.model_fields}, exclude_defaults=True)
    labels = _labels_open_to_caller(request, query.rag_version)
    labels = labels.filter(**filters).select_related("claim")
    return paginate(labels, query, lambda on_page: _as_documents(request.dataset, on_page))


def _labels_open_to_caller(request: ApiRequest, rag_version: str) -> QuerySet[Label]:
    if rag_version:  # An annotator is not told which system gave an answer.
        require_lead(request.user, "rag_version")
    with blaming("rag_version"):
        labels = Label.objects.filter(row__in=rows_of_version(request.dataset, rag_version))
    if request.user.is_lead:
        return labels
    # Labels are also carried to rows of other RAG versions, which the annotator was never handed.
    return labels.filter(user=request.user, row__turns__user=request.user)


def _as_documents(dataset: Dataset, labels: list[Label]) -> Iterator[StoredLabel]:
    row_ids = {label.row_id for label in labels}
    ledgers = {ledger.row.pk: ledger for ledger in load(dataset, row_ids)}
    for label in labels:
        renamed = {"time": label.created, "decision": label.is_decision, "claim": label.claim}
        counts = _is_counted(ledgers[label.row_id], label)
        yield StoredLabel.model_validate(vars(label) | renamed | {"counts": counts})


def _is_counted(ledger: Ledger, label: Label) -> bool:
    claim_is_retired = label.claim and label.claim.position is None
    if claim_is_retired or ledger.state.exclusion:
        return False
    item = item_of(label)
    return label in ledger.counted(item) or label == ledger.decision(item)
