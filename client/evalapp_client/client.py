"""The way in: a server, and a token that acts as one of its users."""

import os
from contextlib import AbstractContextManager
from typing import Any

import httpx

from evalapp_client.connection import Connection, Json
from evalapp_client.dataset import Dataset
from evalapp_client.errors import EvalappError


class Client(AbstractContextManager["Client"]):
    """A connection to evalapp. `url` and `token` default to EVALAPP_URL and EVALAPP_TOKEN.

    `progress=False` keeps it from writing to standard error. `timeout` is the seconds that one
    reply may take. `transport` is for httpx, to set a proxy or certificates of your own.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        progress: bool = True,
        timeout: float = 300,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("EVALAPP_URL")
        token = token or os.environ.get("EVALAPP_TOKEN")
        if not url:
            raise EvalappError("Give the server's address as `url`, or set EVALAPP_URL.")
        if not token:
            raise EvalappError(
                "Give a `token`, or set EVALAPP_TOKEN. "
                "Make one on the Tokens page, or with `evalapp token add USER`."
            )
        self._connection = Connection(url, token, timeout, transport)
        self._shows_progress = progress

    def dataset(self, name: str) -> Dataset:
        """The dataset of this name. It is made if it is new."""
        # An archived dataset can be read, but the route that makes datasets would refuse its name.
        listed = self._connection.get("datasets", {"name": name})["items"]
        found = next((dataset for dataset in listed if dataset["name"] == name), None)
        found = found or self._connection.post("datasets", {"name": name}, can_repeat=True)
        return Dataset(self._connection, found["id"], found["name"], self._shows_progress)

    def request(self, method: str, path: str, body: Json | None = None, /, **query: Any) -> Any:
        """Calls any route under /api/v1, such as `request("GET", "judges")`, and gives its JSON."""
        return self._connection.request(method, path, body, query)

    def close(self) -> None:
        self._connection.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"
