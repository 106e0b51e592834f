"""The routes that archive, reopen and delete a dataset."""

from ninja import Router, Status

from evalapp.api.access import LEADS_EVEN_ARCHIVED, ApiRequest
from evalapp.api.routes.data.datasets import DatasetSummary
from evalapp.api.shapes import Body
from evalapp.files import archiving
from labeling.datasets.models import Dataset
from labeling.text.storable import FilledName

dataset_router = Router(tags=["Datasets"], auth=LEADS_EVEN_ARCHIVED)


class Confirmation(Body):
    name: FilledName
    """The dataset's name, so that a wrong id deletes nothing."""


@dataset_router.post("/archive", response=DatasetSummary)
def archive_dataset(request: ApiRequest) -> Dataset:
    """Stops its runs. It can then be read and exported, but not changed."""
    archiving.archive(request.dataset)
    return request.dataset


@dataset_router.post("/reopen", response=DatasetSummary)
def reopen_dataset(request: ApiRequest) -> Dataset:
    archiving.reopen(request.dataset)
    return request.dataset


@dataset_router.post("/delete", response={204: None})
def delete_dataset(request: ApiRequest, body: Confirmation) -> Status[None]:
    """Erases its rows, labels and scores for good. If that is cut short, send it again."""
    archiving.delete(request.dataset, body.name)
    return Status(204, None)
