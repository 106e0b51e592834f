"""A loop that rows share gives each of them what a loop of its own would."""

import asyncio
import threading
import time
from contextlib import nullcontext
from contextvars import ContextVar

import pytest

from evalapp.judging.frameworks.event_loops import run_coroutine


def test_a_row_sees_its_own_context_and_none_of_the_last_rows():
    row, left_behind = ContextVar("row"), ContextVar("left behind", default=None)

    async def look():
        seen = row.get(), left_behind.get()
        left_behind.set(row.get())
        return seen

    for name in ("first", "second"):
        row.set(name)
        assert run_coroutine(look()) == (name, None)


@pytest.mark.parametrize("hides_the_error", [False, True])
def test_a_call_in_flight_is_waited_for_when_another_fails(hides_the_error):
    has_begun, has_ended = threading.Event(), threading.Event()

    def call():
        has_begun.set()
        time.sleep(0.05)
        has_ended.set()

    def fail():
        has_begun.wait(30)
        raise ConnectionError

    async def measure():
        try:
            await asyncio.gather(asyncio.to_thread(call), asyncio.to_thread(fail))
        except ConnectionError:
            if not hides_the_error:
                raise

    with nullcontext() if hides_the_error else pytest.raises(ConnectionError):
        run_coroutine(measure())
    assert has_ended.is_set()
