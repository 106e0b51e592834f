"""Runs a framework's coroutine for one row, on an event loop that later rows use again."""

import asyncio
from collections.abc import Coroutine
from contextvars import copy_context
from typing import Any, TypeVar

Result = TypeVar("Result")

_idle: list[asyncio.Runner] = []


def run_coroutine(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Like `asyncio.run`, which would make a loop and start its threads for every row.

    If one call to the judge fails, this still waits for the others, since they are paid for.
    """
    try:
        runner = _idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    is_reusable = False
    try:
        result = runner.run(coroutine, context=copy_context())
        is_reusable = not asyncio.all_tasks(runner.get_loop())
        return result
    finally:
        if is_reusable:
            _idle.append(runner)
        else:
            runner.close()  # This cancels the tasks that are left, and waits for the threads.
