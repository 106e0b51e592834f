"""A judge as a worker reaches it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from evalapp.judging.endpoints.replies import Exchange

Json = dict[str, Any]
# Parameters that some models refuse. For `max_tokens` they want `max_completion_tokens`.
REFUSABLE = ("temperature", "top_p", "max_tokens")


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    timeout: float = 120
    name: str = ""
    key: str = field(default="", repr=False)
    api_version: str = ""  # of Azure OpenAI
    sampling: dict[str, float] = field(default_factory=dict)  # in place of the framework's
    refuses: Collection[str] = ()
    unwraps_fences: bool = False
    per_minute: int | None = None
    takes_turns: bool = False  # one request at a time for each row
    stored: Callable[[Json], Exchange] | None = None  # answers in the endpoint's place

    def url(self, path: str) -> str:
        if not self.api_version:
            return self.base_url + path
        deployment = self.base_url
        if "/deployments/" not in deployment:
            deployment = f"{deployment.removesuffix('/openai')}/openai/deployments/{self.model}"
        return f"{deployment}{path}?api-version={self.api_version}"

    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self.key and self.api_version:
            headers["api-key"] = self.key
        elif self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        return headers

    def without_key(self, text: str, *, is_error: bool = True) -> str:
        """Providers quote a wrong key back. A short one, such as "none", may be a judge's word."""
        if len(self.key) >= 8:
            return text.replace(self.key, "[key]")
        if self.key and is_error:
            return re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", text)
        return text


def sampled(request: Json, sampling: dict[str, float], refuses: Collection[str]) -> Json:
    """A framework's request or parameters, as this judge takes them."""
    request = request | sampling
    # Ragas renames the limit by itself for the reasoning models that it knows.
    if "max_tokens" in request and ("max_tokens" in refuses or "max_completion_tokens" in request):
        request["max_completion_tokens"] = request.pop("max_tokens")
    return {name: value for name, value in request.items() if name not in refuses}
