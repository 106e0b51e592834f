"""The limit on a token's requests, which stops a runaway program from taking the server.

Ninja's own throttles are not used, because they keep a request's state where all threads share it.
"""

import time

from django.conf import settings
from django.core.cache import cache

from evalapp.api.errors import Refusal
from labeling.text.storable import digest

_MINUTE = 60


def count_request(secret: str) -> None:
    """The counts are in the server's memory, and begin afresh with each minute of the clock."""
    minute, second = divmod(int(time.time()), _MINUTE)
    key = f"api:{minute}:{digest(secret)}"
    cache.add(key, 0, timeout=2 * _MINUTE)
    if cache.incr(key) > settings.API_RATE:
        wait = _MINUTE - second
        limit = f"A token may send {settings.API_RATE:,} requests a minute."
        raise Refusal(429, None, f"{limit} Try again in {wait} s.", {"Retry-After": str(wait)})
