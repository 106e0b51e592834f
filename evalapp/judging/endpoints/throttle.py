"""Makes a request wait for the judge's limit per minute, and for any Retry-After that it sent.

Workers agree on both through the judge's row in the database.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.models import Judge
from evalapp.work.connections import release_connection
from evalapp.work.outages import retry_on_outage
from evalapp.work.waiting import waits_for

_held_until: dict[str, float] = {}  # by the judge's name: when its Retry-After ends
# Requests are made inside the frameworks' event loops, where Django refuses to run a query.
_database_thread = ThreadPoolExecutor(1)


def hold_until(name: str, until: float) -> None:
    _held_until[name] = max(until, _held_until.get(name, 0))


def share_holds() -> None:
    """Tells the other workers of our holds, and learns theirs."""
    now = time.time()
    for name, until in _held_until.copy().items():
        if until > now:
            Judge.objects.filter(name=name, held_until__lt=until).update(held_until=until)
    for name, until in Judge.objects.filter(held_until__gt=now).values_list("name", "held_until"):
        hold_until(name, until)


def wait_turn(endpoint: Endpoint) -> None:
    while (seconds := _held_until.get(endpoint.name, 0) - time.time()) > 0:
        waits_for(f"the {seconds:.0f} s that {endpoint.name} asked for")
        time.sleep(min(seconds, 1))
    if endpoint.per_minute:
        waits_for(
            f"a turn under {endpoint.name}'s limit of {endpoint.per_minute} requests a minute"
        )
        turn = _database_thread.submit(_reserve, endpoint.name, 60 / endpoint.per_minute).result()
        time.sleep(max(0, turn - time.time()))


@retry_on_outage  # otherwise the framework would take the database's error for the row's
def _reserve(name: str, spacing: float) -> float:
    """Books the judge's next free turn, and returns its time."""
    judge = Judge.objects.filter(name=name)
    with transaction.atomic():
        (next_turn,) = judge.select_for_update(no_key=True).values_list("next_turn").get()
        turn = max(time.time(), next_turn)
        judge.update(next_turn=turn + spacing)
    release_connection()
    return turn
