"""Routes that list and make datasets, and read and change their settings and their masking."""

from datetime import datetime

from django.db.models import Count
from ninja import Query, Router, Status
from pydantic import ConfigDict

from evalapp.api.access import ANY_ROLE, ApiRequest
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Document, Phrase
from evalapp.files.imports.empty_dataset import make_dataset
from evalapp.masking.models import Policy
from evalapp.masking.policy import change_policy, policy_of
from labeling.accounts.models import Role
from labeling.annotation.exchange.extract import settings_of
from labeling.annotation.exchange.records import SettingsRecord
from labeling.annotation.labelling.queue import count_progress
from labeling.annotation.models import RowState, Stage
from labeling.annotation.views.forms import SettingsForm, cleaned_or_refuse
from labeling.datasets.models import Dataset
from labeling.text.storable import FilledName, Json, Name

router = Router(tags=["Datasets"])
dataset_router = Router(tags=["Datasets"])


class Me(Document):
    name: str
    role: Role


class DatasetSummary(Document):
    id: int
    name: str
    model_labelled: bool
    """A model's labels count here, so its oracle is not a human one."""
    created: datetime
    archived: datetime | None
    """An archived dataset can only be read."""


class DatasetDetail(DatasetSummary):
    guidelines: str
    rows: int
    done: int
    """Rows that the token's user has submitted."""
    left: int
    """Rows that wait for them."""
    stages: dict[Stage, int] | None
    """How many rows stand where. Null for an annotator."""
    rag_versions: list[str] | None
    """Null for an annotator."""


class DatasetQuery(Paging):
    name: Name = ""


class NewDataset(Body):
    name: FilledName
    patterns: list[Phrase] | None = None
    """Masking patterns, each as `NAME=PATTERN`, which are in place before any trace comes."""


class Masking(Document):
    traces: bool
    """Whether personal data in traces is masked."""
    patterns: list[str]
    """Your own regular expressions, each as `NAME=PATTERN`."""


class MaskingChange(Body):
    traces: bool | None = None
    patterns: list[Phrase] | None = None
    """They replace the earlier ones."""


class Settings(SettingsRecord):
    """How a dataset is labelled."""

    model_config = ConfigDict(extra="forbid")


@router.get("/me", response=Me, auth=ANY_ROLE)
def get_me(request: ApiRequest) -> Me:
    """Whom the token acts as."""
    return Me(name=request.user.username, role=Role(request.user.role))


@router.get("/datasets", response=Page[DatasetSummary], auth=ANY_ROLE)
def list_datasets(request: ApiRequest, query: Query[DatasetQuery]) -> Page[DatasetSummary]:
    """Those of which the token's user is a member. An admin has all."""
    datasets = Dataset.objects.open_to(request.user)
    if query.name:
        datasets = datasets.filter(name=query.name)
    return paginate(datasets, query, lambda on_page: map(DatasetSummary.model_validate, on_page))


@router.post("/datasets", response={201: DatasetSummary, 200: DatasetSummary})
def add_dataset(request: ApiRequest, body: NewDataset) -> Status[Dataset]:
    """An empty dataset, with 201. If you already have one of that name, that one, with 200."""
    dataset, is_new = make_dataset(request.user, body.name, body.patterns)
    return Status(201 if is_new else 200, dataset)


@dataset_router.get("", response=DatasetDetail, auth=ANY_ROLE)
def get_dataset(request: ApiRequest) -> DatasetDetail:
    dataset, is_lead = request.dataset, request.user.is_lead
    rows_by_stage = dict(RowState.objects.of(dataset).values_list("stage").annotate(Count("pk")))
    return DatasetDetail(
        **dict(DatasetSummary.model_validate(dataset)),
        **count_progress(dataset, request.user),
        guidelines=dataset.guidelines,
        rows=sum(rows_by_stage.values()),
        stages={stage: rows_by_stage.get(stage, 0) for stage in Stage} if is_lead else None,
        rag_versions=dataset.rag_versions() if is_lead else None,
    )


@dataset_router.get("/settings", response=Settings)
def get_settings(request: ApiRequest) -> Json:
    return settings_of(request.dataset)


@dataset_router.patch("/settings", response=Settings)
def change_settings(request: ApiRequest, body: Settings) -> Json:
    """Only the keys that you send change. The oracles are worked out again where they must be."""
    changes = body.model_dump(mode="json", exclude_unset=True)
    form = SettingsForm(settings_of(request.dataset) | changes, instance=request.dataset)
    cleaned_or_refuse(form)
    form.apply()
    return settings_of(request.dataset)


@dataset_router.get("/masking", response=Masking)
def get_masking(request: ApiRequest) -> Masking:
    return _masking(policy_of(request.dataset))


@dataset_router.patch("/masking", response=Masking)
def change_masking(request: ApiRequest, body: MaskingChange) -> Masking:
    """Only the keys that you send change. Rows that are already stored stay as they are."""
    policy = change_policy(request.dataset, masks_traces=body.traces, patterns=body.patterns)
    return _masking(policy)


def _masking(policy: Policy) -> Masking:
    return Masking(traces=policy.masks_traces, patterns=policy.patterns.splitlines())
