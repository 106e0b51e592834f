"""The pauses between the requests that ask whether the server has finished something."""

import math
import time

from evalapp_client.errors import WaitTimeout

_FIRST_PAUSE = 0.1  # seconds
_LONGEST_PAUSE = 2.0


class Pauses:
    """Each pause is longer than the last, so that short work is seen early."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = math.inf if timeout is None else timeout
        self._deadline = time.monotonic() + self._timeout
        self._length = _FIRST_PAUSE

    def take(self, status: str) -> None:
        """Raises WaitTimeout, with the status in its message, once the time is over."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise WaitTimeout(f"Stopped waiting after {self._timeout:g} seconds. {status}")
        time.sleep(min(self._length, left))
        self._length = min(self._length * 1.5, _LONGEST_PAUSE)
