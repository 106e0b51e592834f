"""The OpenAI client that both frameworks call. Its requests go to the recording transport."""

from functools import cache

import httpx2
from openai import OpenAI
from openai._models import FinalRequestOptions
from openai._utils._json import openapi_dumps


class BodyOnlyClient(OpenAI):
    """The transport reads only a request's path and body, and `sending` adds the real headers."""

    def _build_request(
        self, options: FinalRequestOptions, *, retries_taken: int = 0
    ) -> httpx2.Request:
        """The body is the one that the client would send. The headers would take much longer."""
        assert isinstance(options.json_data, dict)
        body = {**options.json_data, **(options.extra_json or {})}
        return httpx2.Request("POST", self._url_of(options.url), content=openapi_dumps(body))

    @cache  # noqa: B019 (there is one client for each judge, and it is never freed)
    def _url_of(self, path: str) -> httpx2.URL:
        return httpx2.URL(self._prepare_url(path))
