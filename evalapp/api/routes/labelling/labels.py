"""The routes that list a dataset's labels and say how well they agree. `queue` gives labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Query, Router

from evalapp.api.access import ANY_ROLE, ApiRequest, require_lead
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document, Id, Input, unvalidated_response
from evalapp.comparison.analysis.caching import left_to_workers
from evalapp.files.jobs.documents import make_agreement
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.ledger import Ledger, item_of, load
from labeling.annotation.leading.agreement import Agreement
from labeling.annotation.models import Label, Origin, Source
from labeling.datasets.access import rows_of_version
from labeling.datasets.models import Dataset
from labeling.errors import blaming
from labeling.oracle.own_questions import key_and_version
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
    step: str
    """A built-in step, or the key of an own question."""
    question_version: int | None
    """The version of the own question that it answers."""
    claim: StoredClaim | None
    chunk: int | None
    verdict: str
    evidence: Evidence | None
    note: str
    kinds: list[str]
    """Its kinds of error, under their present names."""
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
    Also false for a model's label, unless the dataset is model-labelled, and for a label on a
    version of an own question other than the present one."""


class LabelQuery(Paging):
    row_id: Id | None = None
    rag_version: Name = ""
    """For leads."""
    annotator: Name = ""
    step: Name = ""
    """The key of an own question selects all its versions, and `KEY@1` one of them."""
    verdict: Name = ""
    source: Source | None = None


@dataset_router.get("/labels", response=Page[StoredLabel], auth=ANY_ROLE)
def list_labels(request: ApiRequest, query: Query[LabelQuery]) -> Page[StoredLabel]:
    """Every label ever made, the replaced ones too. An annotator gets only their own."""
    not_columns = {"rag_version", "step", *Paging.model_fields}
    filters = query.model_dump(exclude=not_columns, exclude_defaults=True)
    if query.step:
        filters["step__in"] = _steps_named(request.dataset, query.step)
    labels = _labels_open_to_caller(request, query.rag_version)
    labels = labels.filter(**filters).select_related("claim")
    return paginate(labels, query, lambda on_page: _as_documents(request.dataset, on_page))


def _steps_named(dataset: Dataset, name: str) -> list[str]:
    with blaming("step"):
        named = dataset.catalogue.step_named(name)
    if "@" in name:
        return [named]
    key, _ = key_and_version(named)
    return [step for step in dataset.catalogue.steps if key_and_version(step)[0] == key]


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
    kind_names = KindNames(dataset)
    for label in labels:
        renamed = {"time": label.created, "decision": label.is_decision, "claim": label.claim}
        ledger = ledgers[label.row_id]
        key, version = key_and_version(label.step)
        derived = {
            "step": key,
            "question_version": version if key in ledger.catalogue.questions else None,
            "kinds": kind_names.present_names(label.kinds),
            "counts": _is_counted(ledger, label),
        }
        yield StoredLabel.model_validate(vars(label) | renamed | derived)


def _is_counted(ledger: Ledger, label: Label) -> bool:
    claim_is_retired = label.claim and label.claim.position is None
    if claim_is_retired or ledger.state.exclusion or ledger.catalogue.is_superseded(label.step):
        return False
    item = item_of(label)
    return label in ledger.counted(item) or label == ledger.decision(item)


@dataclass(frozen=True)
class AgreementReport(Agreement):
    model_labelled: bool


class AgreementQuery(Input):
    step: Name = Step.SUPPORT
    """A built-in step, the key of an own question, or `KEY@1` for a version of one."""
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""


@dataset_router.get("/agreement", response=AgreementReport, tags=["Reports"])
def get_agreement(request: ApiRequest, query: Query[AgreementQuery]) -> HttpResponse:
    """How well the annotators agree, as `evalapp agreement --json` prints it."""
    with left_to_workers():
        return unvalidated_response(make_agreement(request.dataset, query.model_dump()))
