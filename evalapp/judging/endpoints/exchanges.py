"""Sends the requests of one step of a metric, and keeps each with its reply as an exchange.

Every framework's HTTP client gets the transport defined here, so no request goes unrecorded.
"""

import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

from evalapp.judging.endpoints import sending
from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.replies import (
    Exchange,
    fenced_json,
    is_answered,
    provider_fault,
    provider_message,
    reply_text,
)
from evalapp.judging.endpoints.thinking import final_text
from evalapp.judging.outcomes import Outcome
from labeling.text.storable import Json

CHAT = "/chat/completions"
_PATHS = (CHAT, "/embeddings", "/v1/systemone")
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
            exchange["retry"] = any(earlier.get("rejected") for earlier in self.exchanges)
        self.exchanges.append({"step": self.step, **exchange})

    def reject_last(self) -> None:
        """Marks the last reply as the judge's bad one, unless the provider is to blame for it."""
        last = self.exchanges[-1]
        fault = provider_fault(last)
        if fault == Outcome.INVALID_JSON or (fault is None and is_answered(last)):
            last["rejected"] = True

    def send(self, path: str, body: Json) -> Exchange:
        assert self.endpoint
        if path == CHAT:
            body = self.endpoint.as_sent(body)
        for exchange in sending.attempts(self.endpoint, path, body):
            self.note(exchange)
        return self.exchanges[-1]

    def chat(self, system: str, user: str, **parameters: Any) -> Exchange:
        """Sends a request of our own, in the plainest form, which every server accepts."""
        assert self.endpoint
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return self.send(CHAT, {"model": self.endpoint.model, "messages": messages, **parameters})


calling: ContextVar[Call] = ContextVar("calling")  # the step that this thread is in


class _RecordingTransport(httpx2.BaseTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        call = calling.get()
        assert call.endpoint
        path = next(path for path in _PATHS if request.url.path.endswith(path))
        exchange = call.send(path, json.loads(request.read()))
        # A 200 that the provider has spoilt may still hold JSON, which must not be scored.
        if provider_fault(exchange) and exchange.get("status", 200) == 200:
            raise httpx2.TransportError(provider_message(exchange))
        reply = exchange["reply"]
        if path == CHAT and is_answered(exchange):
            reply = _reply_for_framework(exchange, call.endpoint)
        headers = {"Content-Type": "application/json"}
        return httpx2.Response(exchange["status"], headers=headers, text=json.dumps(reply))


def _reply_for_framework(exchange: Exchange, endpoint: Endpoint) -> Json:
    """The reply without thinking and fences. The exchange keeps the original."""
    choice = exchange["reply"]["choices"][0]
    message = dict(choice["message"])
    text = reply_text(exchange)
    if exchange.get("thinking_stripped"):
        message["content"] = text = final_text(exchange)
    if endpoint.unwraps_fences and (inside := fenced_json(text)):
        message["content"] = inside
    # DeepEval crashes on a reply without usage.
    return {**exchange["reply"], "choices": [choice | {"message": message}], "usage": _NO_USAGE}


_client = httpx2.Client(transport=_RecordingTransport(), trust_env=False)


def client_arguments(base_url: str) -> dict[str, Any]:
    """A library's client insists on a key, so it gets a dummy. `sending` adds the real one."""
    return {"base_url": base_url, "api_key": "-", "http_client": _client}
