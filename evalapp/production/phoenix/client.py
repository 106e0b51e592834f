"""A client for two calls of Phoenix's REST API: listing spans, and annotating them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from evalapp.judging.endpoints.keys import is_usable
from labeling.errors import InputError
from labeling.text.storable import Json

SPANS_PER_PAGE = 500
TIMEOUT = 60  # seconds


class _Page(BaseModel):
    data: list[Json]
    next_cursor: str | None = None


class Phoenix(AbstractContextManager["Phoenix"]):
    def __init__(self, url: str, key: str = "") -> None:
        if key and not is_usable(key):
            raise InputError("The key for Phoenix has a character that no header can hold.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            self._client = httpx2.Client(base_url=url, headers=headers, timeout=TIMEOUT)
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InputError("Give Phoenix's address, such as http://localhost:6006.") from error
        self.address = str(self._client.base_url.copy_with(userinfo=b"")).rstrip("/")

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def spans(self, project: str, since: datetime | None = None) -> Iterator[Json]:
        path = f"v1/projects/{quote(project, safe='')}/spans"
        query = {"limit": str(SPANS_PER_PAGE)}
        if since:
            query["start_time"] = since.isoformat()
        while True:
            reply = self._send("GET", path, params=query)
            if reply.status_code == HTTPStatus.NOT_FOUND:
                raise InputError(f"There is no Phoenix project {project!r} at {self.address}.")
            page = self._checked_page(reply)
            yield from page.data
            if page.next_cursor in (None, "", query.get("cursor")):
                return
            query["cursor"] = str(page.next_cursor)

    def annotate(self, annotations: Sequence[Json]) -> set[str]:
        """Adds or updates the annotations, and returns the ids of the spans that Phoenix lacks."""
        unknown: set[str] = set()
        while annotations:
            # Without `sync`, Phoenix accepts everything, and later drops what it cannot place.
            reply = self._send("POST", "v1/span_annotations?sync=true", json={"data": annotations})
            span_ids = {annotation["span_id"] for annotation in annotations}
            named = {span_id for span_id in span_ids if span_id in reply.text}
            if reply.status_code != HTTPStatus.NOT_FOUND or not named:
                self._checked_page(reply)
                break
            # A 404 names the unknown spans and stores nothing, so the others are sent again.
            unknown |= named
            annotations = [item for item in annotations if item["span_id"] not in unknown]
        return unknown

    def _send(self, method: str, path: str, **content: Any) -> httpx2.Response:
        try:
            return self._client.request(method, path, **content)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise InputError(f"Phoenix cannot be reached at {self.address}: {cause}.") from error

    def _checked_page(self, reply: httpx2.Response) -> _Page:
        """No error quotes the reply, which may hold a trace's text."""
        status = f"{reply.status_code} {reply.reason_phrase}".strip()
        if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise InputError(
                f"Phoenix answered {status}. Put a key that it accepts in PHOENIX_API_KEY, "
                "or name another variable with --api-key-env."
            )
        if not reply.is_success:
            raise InputError(f"{self.address} answered {status}.")
        try:
            return _Page.model_validate(reply.json())
        except (ValueError, RecursionError):
            raise InputError(f"{self.address} does not answer as Phoenix does.") from None
