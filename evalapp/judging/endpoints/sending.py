"""Sends a request to a judge, and retries it if the provider fails. No library retries itself."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import httpx2

from evalapp.judging.endpoints import posting, throttle
from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.replies import Exchange, provider_fault, retry_delay, status_of
from evalapp.judging.endpoints.thinking import has_thinking
from evalapp.judging.outcomes import Outcome
from evalapp.work.waiting import is_cancelled, waits_for
from labeling.text.storable import Json

ATTEMPTS = {Outcome.RATE_LIMITED: 5, Outcome.TIMEOUT: 3, Outcome.PROVIDER_ERROR: 3}
FIRST_WAIT = 0.5  # seconds
LONGEST_WAIT = 120.0  # a provider that asks for more pauses the run


def attempts(endpoint: Endpoint, path: str, body: Json) -> Iterator[Exchange]:
    """Yields each attempt as it ends. The last one is the result."""
    if endpoint.stored_reply:
        yield {"request": body, **endpoint.stored_reply(body)}
        return
    for attempt in count(1):
        throttle.wait_turn(endpoint)
        waits_for(f"a reply from {endpoint.name}")
        started = time.monotonic()
        exchange = _send_once(endpoint, path, body)
        exchange["seconds"] = time.monotonic() - started
        yield exchange
        fault = provider_fault(exchange)
        retry_after = exchange.get("retry_after", 0)
        if fault not in ATTEMPTS or retry_after > LONGEST_WAIT or _is_final(exchange, fault):
            return
        throttle.hold_until(endpoint.name, time.time() + retry_after)
        if attempt >= ATTEMPTS[fault] or is_cancelled():
            return
        waits_for(f"another try at {endpoint.name} after: {fault.replace('_', ' ')}")
        time.sleep(FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.5))


def _is_final(exchange: Exchange, fault: Outcome) -> bool:
    """Whether the same request would get the same error again."""
    is_turned_down = fault == Outcome.PROVIDER_ERROR and (status_of(exchange) or 500) < 500
    return is_turned_down or "too_large" in exchange


def _send_once(endpoint: Endpoint, path: str, body: Json) -> Exchange:
    exchange: Exchange = {"request": body}
    try:
        response, text = posting.post(
            endpoint.url(path), json.dumps(body), endpoint.headers(), endpoint.timeout
        )
    except httpx2.TimeoutException:
        return exchange | {"error": f"No reply within {endpoint.timeout:g} s.", "timed_out": True}
    except posting.ReplyTooLarge as error:
        return exchange | {"error": str(error), "too_large": True}
    except posting.UnusableProxy as error:
        return exchange | {"error": str(error)}
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return exchange | {"error": endpoint.without_key(f"{type(error).__name__}: {error}")}
    text = endpoint.without_key(text, is_error=response.is_error)
    exchange |= {"status": response.status_code, "reply": _parse(text)}
    if provider_fault(exchange) in ATTEMPTS:
        seconds = max(_retry_after(response.headers), retry_delay(exchange))
        if seconds > 0:
            exchange["retry_after"] = seconds
    elif has_thinking(exchange):
        exchange["thinking_stripped"] = True
    return exchange


def _retry_after(headers: httpx2.Headers) -> float:
    """In seconds. OpenAI and Azure also give milliseconds, and HTTP allows a date."""
    for name, unit in (("Retry-After-Ms", 1000), ("Retry-After", 1)):
        number = headers.get(name, "")
        if number.replace(".", "", 1).isdecimal():
            return min(float(number) / unit, 10**9)
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time()
    return 0


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
