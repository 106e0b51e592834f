"""One request to a judge, with the only retry policy there is: the libraries' own are off."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import count
from typing import Any

import httpx2

from evalapp.judging.endpoints import throttle
from evalapp.judging.endpoints.endpoint import Endpoint, Json
from evalapp.judging.endpoints.replies import Exchange, provider_fault
from evalapp.judging.outcomes import Outcome
from evalapp.judging.waiting import waits_for

ATTEMPTS = {Outcome.RATE_LIMITED: 5, Outcome.TIMEOUT: 3, Outcome.PROVIDER_ERROR: 3}
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0  # a provider that asks for more pauses the run
MAX_REPLY_BYTES = 16 * 2**20

_idle: list[httpx2.Client] = []
_certificates = cache(httpx2.create_ssl_context)


def attempts(endpoint: Endpoint, path: str, body: Json) -> Iterator[Exchange]:
    """Each attempt as it ends. The last one stands."""
    if endpoint.stored:
        yield {"request": body, **endpoint.stored(body)}
        return
    for attempt in count(1):
        throttle.wait_turn(endpoint)
        waits_for(f"a reply from {endpoint.name}")
        started = time.monotonic()
        exchange = {"request": body, **_ask(endpoint, path, body)}
        exchange["seconds"] = time.monotonic() - started
        yield exchange
        fault, asked = provider_fault(exchange), exchange.get("retry_after", 0)
        if fault not in ATTEMPTS or asked > LONGEST_WAIT or _is_final(exchange, fault):
            return
        throttle.hold(endpoint, asked)
        if attempt >= ATTEMPTS[fault]:
            return
        waits_for(f"another try at {endpoint.name} after: {fault.replace('_', ' ')}")
        time.sleep(FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.5))


def _is_final(exchange: Exchange, fault: Outcome) -> bool:
    return fault == Outcome.PROVIDER_ERROR and exchange.get("status", 500) < 500


def _ask(endpoint: Endpoint, path: str, body: Json) -> Exchange:
    try:
        response, text = _post(endpoint, path, body)
    except httpx2.TimeoutException:
        return {"error": f"No reply within {endpoint.timeout:g} s.", "timed_out": True}
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return {"error": endpoint.without_key(f"{type(error).__name__}: {error}")}
    text = endpoint.without_key(text, is_error=response.is_error)
    answer = {"status": response.status_code, "reply": _parse(text)}
    if response.is_error and (seconds := _retry_after(response.headers)) > 0:
        answer["retry_after"] = seconds
    return answer


def _post(endpoint: Endpoint, path: str, body: Json) -> tuple[httpx2.Response, str]:
    # The client's timeout is for each read, so a reply that trickles would never reach it.
    deadline = time.monotonic() + endpoint.timeout
    received = bytearray()
    sent: Json = {
        "content": json.dumps(body),
        "headers": endpoint.headers(),
        "timeout": endpoint.timeout,
    }
    with _client() as client, client.stream("POST", endpoint.url(path), **sent) as response:
        for piece in response.iter_bytes():
            received += piece
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("The reply took too long.")
            if len(received) > MAX_REPLY_BYTES:
                raise httpx2.ReadError(f"The reply is over {MAX_REPLY_BYTES >> 20} MB.")
    return response, received.decode(errors="replace")


@contextmanager
def _client() -> Iterator[httpx2.Client]:
    """One for each request in flight: a shared one polls all its connections on every request."""
    try:
        client = _idle.pop()
    except IndexError:
        client = httpx2.Client(verify=_certificates())
    try:
        yield client
    finally:
        client.cookies.clear()  # the next request may be another judge's
        _idle.append(client)


def _retry_after(headers: httpx2.Headers) -> float:
    """In seconds. OpenAI and Azure also give milliseconds, and HTTP allows a date."""
    for name, unit in (("Retry-After-Ms", 1000), ("Retry-After", 1)):
        if (number := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return min(float(number) / unit, 10**9)
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time()
    return 0


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
