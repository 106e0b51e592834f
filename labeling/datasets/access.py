"""Fetches a dataset or its rows, and checks that the person may open them.

A dataset that they are no member of gives a 404, as if it did not exist.
"""

from typing import LiteralString

from django.shortcuts import get_object_or_404

from labeling import sql
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.datasets.models import Dataset, Row, RowQuerySet
from labeling.errors import InputError

_IF_OPEN_TO: LiteralString = """
    id = %s AND (%s OR id IN (SELECT dataset_id FROM datasets_dataset_members WHERE user_id = %s))
"""


def as_member(request: SignedInRequest, dataset_id: int, *, even_archived: bool = False) -> Dataset:
    """Returns the dataset. It refuses a request that could change an archived one."""
    user = request.user
    dataset = sql.one_or_404(Dataset, _IF_OPEN_TO, dataset_id, user.is_admin, user.pk)
    if request.method not in ("GET", "HEAD") and not even_archived:
        dataset.require_open()
    return dataset


def as_lead(request: SignedInRequest, dataset_id: int, *, even_archived: bool = False) -> Dataset:
    # An annotator is told that the page is for leads, and not that the dataset is archived.
    even_archived = even_archived or not request.user.is_lead
    dataset = as_member(request, dataset_id, even_archived=even_archived)
    require_lead(request.user)
    return dataset


def row_in(dataset: Dataset, row_id: int) -> Row:
    return get_object_or_404(Row.objects.of(dataset), pk=row_id)


def dataset_named(name: str) -> Dataset:
    """It checks no membership, because whoever runs a command can read the whole database."""
    if dataset := Dataset.objects.filter(name=name.strip()).first():
        return dataset
    names = ", ".join(Dataset.objects.order_by("name").values_list("name", flat=True))
    known = (
        f"There are: {names}."
        if names
        else "Make one with `evalapp import`, or `evalapp dataset add`."
    )
    raise InputError(f"There is no dataset named {name!r}. {known}")


def check_version(dataset: Dataset, rag_version: str) -> str:
    versions = dataset.rag_versions()
    if rag_version not in versions:
        known = ", ".join(versions) or "none"
        raise InputError(f"{dataset} has no RAG version {rag_version!r}. It has: {known}.")
    return rag_version


def rows_of_version(dataset: Dataset, rag_version: str | None) -> RowQuerySet:
    rows = Row.objects.of(dataset)
    return rows.filter(rag_version=check_version(dataset, rag_version)) if rag_version else rows


def row_ids_of_version(dataset: Dataset, rag_version: str | None) -> list[int]:
    """In the order of import."""
    return list(rows_of_version(dataset, rag_version).order_by("pk").values_list("pk", flat=True))
