"""What a worker needs to reach a judge: its address, its key, and the requests it accepts."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.metrics.declaration import ReplyFormat
from labeling.text.storable import Json

# Parameters that some models refuse. For `max_tokens` they want `max_completion_tokens`.
REFUSABLE_PARAMETERS = ("temperature", "top_p", "max_tokens")
REFUSABLE = (*REFUSABLE_PARAMETERS, "json_object", "json_schema")
_LONG_KEY = 8  # characters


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
    reply_format: str = ReplyFormat.BY_MODEL_NAME
    unwraps_fences: bool = False
    per_minute: int | None = None
    takes_turns: bool = False  # one request at a time for each row
    stored_reply: Callable[[Json], Exchange] | None = None  # if set, it replies and nothing is sent

    def url(self, path: str) -> str:
        # Azure's v1 address takes neither a deployment's path nor a version.
        if not self.api_version or self.base_url.endswith("/openai/v1"):
            return self.base_url + path
        deployment = self.base_url
        if "/deployments/" not in deployment:
            deployment = f"{deployment.removesuffix('/openai')}/openai/deployments/{self.model}"
        return f"{deployment}{path}?api-version={self.api_version}"

    def as_sent(self, request: Json) -> Json:
        """A framework's chat request, changed so that this judge accepts it."""
        request = with_sampling(request, self.sampling, self.refuses)
        if self.reply_format == ReplyFormat.PROMPT_ONLY:
            request.pop("response_format", None)
        elif self.reply_format == ReplyFormat.JSON_OBJECT and "response_format" in request:
            request["response_format"] = {"type": "json_object"}
        return request

    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self.key and self.api_version:
            headers["api-key"] = self.key
        elif self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        return headers

    def without_key(self, text: str, *, is_error: bool = True) -> str:
        """Hides the key, since providers quote a wrong one back.

        A short key such as "none" may also be a word of the judge's, so only errors lose it.
        """
        if len(self.key) >= _LONG_KEY:
            return text.replace(self.key, "[key]")
        if self.key and is_error:
            return re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", text)
        return text


def with_sampling(request: Json, sampling: dict[str, float], refuses: Collection[str]) -> Json:
    """The request with the judge's own sampling, and without the parameters that it refuses."""
    request = request | sampling
    # Ragas renames the limit by itself for the reasoning models that it knows.
    if "max_tokens" in request and ("max_tokens" in refuses or "max_completion_tokens" in request):
        request["max_completion_tokens"] = request.pop("max_tokens")
    return {name: value for name, value in request.items() if name not in refuses}
