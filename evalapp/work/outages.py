"""Waits while the database is restarting, out of reach, or locked for too long."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import tenacity
from django.db import InterfaceError, OperationalError, connection

OUTAGE = (OperationalError, InterfaceError)
PATIENCE = 600  # seconds

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


def retry_on_outage(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes the function try again, on a new connection, until the database is back.

    A commit can succeed and its answer be lost, so a second call must do no harm.
    """
    return tenacity.retry(
        retry=tenacity.retry_if_exception(_can_be_waited_out),
        wait=tenacity.wait_random_exponential(0.1, max=2),
        stop=tenacity.stop_after_delay(PATIENCE),
        before_sleep=_close_connection,
        reraise=True,
    )(function)


def _can_be_waited_out(error: BaseException) -> bool:
    # A transaction around the call is lost, and only whoever began it can begin again.
    return isinstance(error, OUTAGE) and not connection.in_atomic_block


def _close_connection(call: tenacity.RetryCallState) -> None:
    if call.attempt_number == 1 and call.outcome and (error := call.outcome.exception()):
        log.warning("Waiting for the database: %s", error)
    connection.close()
