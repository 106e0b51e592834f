"""Cuts a list into pages by id, so that adding or removing an item shifts no later page."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import ConfigDict, Field

from evalapp.api.shapes import Document, Id, Input

ModelT = TypeVar("ModelT", bound=Model)
ItemT = TypeVar("ItemT")

MAX_LIMIT = 500


class Paging(Input):
    limit: int = Field(default=100, ge=1, le=MAX_LIMIT)
    after: Id = 0
    """The `next` of the page before."""


class Page(Document, Generic[ItemT]):
    # Pydantic would search all loaded modules for the source of each `Page[...]`, for seconds.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[ItemT] = Field(description="In the order in which they were stored.")
    count: int = Field(description="On all pages together.")
    next: int | None = Field(description="Send it as `after` for the next page. Null on the last.")


def paginate(
    queryset: QuerySet[ModelT], paging: Paging, to_items: Callable[[list[ModelT]], Iterable[ItemT]]
) -> Page[ItemT]:
    """`to_items` gets the whole page, so that it can load what it needs in one query."""
    # One instance more than the limit shows whether there is a next page.
    fetched = list(queryset.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1])
    on_page = fetched[: paging.limit]
    next_after = on_page[-1].pk if len(fetched) > paging.limit else None
    return Page(items=list(to_items(on_page)), count=queryset.count(), next=next_after)
