"""Paging by id, so that what is added or removed meanwhile shifts nothing."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import Field

from evalapp.api.shapes import Document, Id, Input

M = TypeVar("M", bound=Model)
T = TypeVar("T")

MAX_LIMIT = 500


class Paging(Input):
    limit: int = Field(default=100, ge=1, le=MAX_LIMIT)
    after: Id = 0
    """The `next` of the page before."""


class Page(Document, Generic[T]):
    items: list[T]
    """In the order in which they were stored."""
    count: int
    """On all pages together."""
    next: int | None
    """Send it as `after` for the next page. Null on the last."""


def page(among: QuerySet[M], paging: Paging, show: Callable[[list[M]], Iterable[T]]) -> Page[T]:
    """`show` gets the whole page, so that it can load what it needs in one go."""
    found = list(among.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1])
    shown, more = found[: paging.limit], found[paging.limit :]
    last = shown[-1].pk if more else None
    return Page(items=list(show(shown)), count=among.count(), next=last)
