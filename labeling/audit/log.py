"""Writes the audit log.

The function that acts calls `record`, so pages, commands and the API are all logged alike.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from django.http import HttpRequest, HttpResponse

from labeling.audit.models import Entry
from labeling.text.storable import make_storable

Kind = Entry.Kind
COMMAND_LINE = "command line"  # No person can have this name, because it holds a space.
_LONGEST_TEXT = 1000
View = Callable[[HttpRequest], HttpResponse]

_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)
_actor: ContextVar[str] = ContextVar("actor", default="")


class AnyDataset(Protocol):
    """Stands for Dataset, which this package may not import."""

    @property
    def pk(self) -> int: ...
    @property
    def name(self) -> str: ...


def record(kind: Kind, text: str, dataset: AnyDataset | None = None, by: str = "") -> None:
    """Without `by`, the actor is whoever made the present request."""
    request = _request.get()
    Entry.objects.create(
        actor=by or _actor.get() or (str(request.user) if request else COMMAND_LINE),
        kind=kind,
        dataset_id=dataset.pk if dataset else None,
        dataset_name=dataset.name if dataset else "",
        text=make_storable(text[:_LONGEST_TEXT]),
    )


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """Names the actor of what is done in a request while nobody is signed in yet."""
    before = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(before)


def note_actor(get_response: View) -> View:
    """Middleware. It keeps the request, because the API sets `request.user` only later."""

    def middleware(request: HttpRequest) -> HttpResponse:
        before = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(before)

    return middleware
