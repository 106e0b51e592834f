"""The transport under every framework's client. It sends for the step in hand, and records it."""

import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

from evalapp.judging.endpoints import sending
from evalapp.judging.endpoints.endpoint import Endpoint, Json, sampled
from evalapp.judging.endpoints.replies import Exchange, fenced_json, is_answered

CHAT = "/chat/completions"
_NO_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


@dataclass
class Call:
    """One step of a metric, with all the requests that it took."""

    step: str
    endpoint: Endpoint | None  # None for a local model
    exchanges: list[Exchange] = field(default_factory=list)

    def note(self, exchange: Exchange) -> None:
        if self.exchanges and self.endpoint:
            # A framework asks again only if it could not use the reply.
            self.reject_last()
            exchange["retry"] = any(one.get("rejected") for one in self.exchanges)
        self.exchanges.append({"step": self.step, **exchange})

    def reject_last(self) -> None:
        if self.exchanges and is_answered(self.exchanges[-1]):
            self.exchanges[-1]["rejected"] = True

    def send(self, path: str, body: Json) -> Exchange:
        assert self.endpoint
        if path == CHAT:
            body = sampled(body, self.endpoint.sampling, self.endpoint.refuses)
        for exchange in sending.attempts(self.endpoint, path, body):
            self.note(exchange)
        return self.exchanges[-1]

    def chat(self, system: str, user: str, **parameters: Any) -> Exchange:
        """A request of our own, in the plainest form that every server takes."""
        assert self.endpoint
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return self.send(CHAT, {"model": self.endpoint.model, "messages": messages, **parameters})


calling: ContextVar[Call] = ContextVar("calling")


class _Recorder(httpx2.BaseTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        call = calling.get()
        assert call.endpoint
        path = next(one for one in _PATHS if request.url.path.endswith(one))
        exchange = call.send(path, json.loads(request.read()))
        if "error" in exchange:
            raise httpx2.TransportError(exchange["error"])
        reply = exchange["reply"]
        if path == CHAT and is_answered(exchange):
            reply = reply | {"usage": _NO_USAGE}  # DeepEval crashes on a reply without it
            if call.endpoint.unwraps_fences and (inside := fenced_json(exchange)):
                choice = reply["choices"][0]
                reply["choices"] = [choice | {"message": choice["message"] | {"content": inside}}]
        headers = {"Content-Type": "application/json"}
        return httpx2.Response(exchange["status"], headers=headers, text=json.dumps(reply))


_PATHS = (CHAT, "/embeddings", "/v1/systemone")
_client = httpx2.Client(transport=_Recorder(), trust_env=False)


def client_arguments(base_url: str) -> dict[str, Any]:
    """For a library's client. It insists on a key, but the real one is only added on sending."""
    return {"base_url": base_url, "api_key": "-", "http_client": _client}
