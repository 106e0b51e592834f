import time

import pytest

from evalapp.judging.endpoints import sending, throttle


@pytest.fixture
def slept(monkeypatch):
    """The waits that were asked for. A clock that only they move stands in for the real one."""
    waits = []

    class Clock:
        monotonic = staticmethod(time.monotonic)
        sleep = staticmethod(waits.append)
        start = int(time.time())

        @classmethod
        def time(cls):
            return cls.start + sum(waits)

    monkeypatch.setattr(sending, "FIRST_WAIT", 0.5)
    for module in (sending, throttle):
        monkeypatch.setattr(module, "time", Clock)
    return waits
