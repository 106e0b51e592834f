"""The one way to a judge's endpoint. It records every request and reply, and does the retrying."""

import json
import random
import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx2

from evalapp.judging.outcomes import Outcome
from evalapp.judging.replies import Exchange, provider_fault
from labeling.text.storable import digest

ATTEMPTS = 3
FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
MAX_REPLY_BYTES = 16 * 2**20
_PASSING = (Outcome.RATE_LIMITED, Outcome.TIMEOUT)
_NO_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    timeout: float
    key: str = field(default="", repr=False)
    replies: dict[str, Any] | None = None  # a recording, which answers in the endpoint's place


def request_digest(request: dict[str, Any]) -> str:
    return digest(request["messages"])[:16]


class Recorder(httpx2.BaseTransport):
    def __init__(self, endpoint: Endpoint | None) -> None:
        self.endpoint = endpoint
        self.step = ""
        self.exchanges: list[Exchange] = []

    def note(self, **exchange: Any) -> Exchange:
        self.exchanges.append({"step": self.step, **exchange})
        return self.exchanges[-1]

    def client_arguments(self) -> dict[str, Any]:
        """For an OpenAI client. It insists on a key, but the real one is only added here."""
        assert self.endpoint
        http_client = httpx2.Client(transport=self, trust_env=False)
        return {"base_url": self.endpoint.base_url, "api_key": "-", "http_client": http_client}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = self._send(request)
        if "error" in exchange:
            raise httpx2.TransportError(exchange["error"])
        reply = exchange["reply"]
        if not provider_fault(exchange) and not reply.get("usage"):
            reply = reply | {"usage": _NO_USAGE}  # DeepEval crashes without it
        headers = {"Content-Type": "application/json"}
        return httpx2.Response(exchange["status"], headers=headers, text=json.dumps(reply))

    def chat(self, system: str, user: str) -> Exchange:
        """A request of our own, in the plainest form that every server takes."""
        assert self.endpoint
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        url = f"{self.endpoint.base_url}/chat/completions"
        body = {"model": self.endpoint.model, "messages": messages}
        return self._send(httpx2.Request("POST", url, json=body))

    def _send(self, request: httpx2.Request) -> Exchange:
        body = json.loads(request.read())
        for attempt in range(1, ATTEMPTS + 1):
            started = time.monotonic()
            answer, retry_after = self._ask(request, body)
            exchange = self.note(request=body, **answer, seconds=time.monotonic() - started)
            if attempt == ATTEMPTS or not _may_pass(exchange):
                break
            backoff = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.5)
            time.sleep(min(LONGEST_WAIT, max(backoff, retry_after)))
        return exchange

    def _ask(self, request: httpx2.Request, body: dict[str, Any]) -> tuple[Exchange, float]:
        """What came back, and how many seconds the provider asks us to wait."""
        endpoint = self.endpoint
        assert endpoint
        if endpoint.replies is not None:
            if reply := endpoint.replies.get(request_digest(body)):
                return {"status": 200, "reply": reply}, 0
            return {"status": 404, "reply": "The recording has no reply to this request."}, 0
        try:
            response, text = _post(endpoint, request)
        except httpx2.TimeoutException:
            return {"error": f"No reply within {endpoint.timeout:g} s.", "timed_out": True}, 0
        except httpx2.HTTPError as error:
            return {"error": _without_key(f"{type(error).__name__}: {error}", endpoint.key)}, 0
        wait = response.headers.get("Retry-After", "")
        answer = {"status": response.status_code, "reply": _parse(_without_key(text, endpoint.key))}
        return answer, float(wait) if wait.replace(".", "", 1).isdecimal() else 0


def _post(endpoint: Endpoint, request: httpx2.Request) -> tuple[httpx2.Response, str]:
    headers = {"Content-Type": "application/json"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    # The client's timeout is for each read, so a reply that trickles would never reach it.
    deadline = time.monotonic() + endpoint.timeout
    received = bytearray()
    with _connections().stream(
        "POST", request.url, content=request.content, headers=headers, timeout=endpoint.timeout
    ) as response:
        for piece in response.iter_bytes():
            received += piece
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("The reply took too long.")
            if len(received) > MAX_REPLY_BYTES:
                raise httpx2.ReadError(f"The reply is over {MAX_REPLY_BYTES >> 20} MB.")
    return response, received.decode(errors="replace")


@cache
def _connections() -> httpx2.Client:
    return httpx2.Client(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=256))


def _may_pass(exchange: Exchange) -> bool:
    fault = provider_fault(exchange)
    return fault in _PASSING or (fault is not None and exchange.get("status", 500) >= 500)


def _without_key(text: str, key: str) -> str:
    """Providers quote a wrong key back. A stand-in such as "none" is no secret, but a word."""
    return text.replace(key, "[key]") if len(key) >= 8 else text


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
