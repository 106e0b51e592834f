"""The web server's threads, in lanes, so that one kind of request never waits for another.

A request waits in its lane's queue, where it holds no thread and no connection to the database.
Labelling has a lane to itself, so even a slow page that is not listed here cannot take its threads.
"""

import re
from typing import Any, NamedTuple

from waitress.task import ThreadedTaskDispatcher


class Lane(NamedTuple):
    name: str
    threads: int
    patterns: tuple[str, ...]  # Each is a regular expression for the start of "METHOD /path".


_PAGE = r"/d/\d+"
_API = r"/api/v1/datasets/\d+"
# The first lane that matches takes the request. Long work gets few threads, because it competes
# with labelling for the interpreter or, if it runs in a process of its own, for memory.
LANES = (
    Lane(
        "labelling",
        threads=8,
        patterns=(
            r"GET /$",
            r"\w+ /healthz$",
            r"\w+ /static/",
            rf"\w+ {_PAGE}/(label|my-labels|guidelines)/",
            rf"\w+ {_API}/queue/",
        ),
    ),
    Lane("exports", threads=2, patterns=(rf"\w+ {_PAGE}/export/.", rf"\w+ {_API}/export$")),
    Lane(
        "reports",
        threads=1,
        patterns=(
            rf"\w+ {_PAGE}/(compare/report\.html|decision/sign/)$",
            rf"\w+ {_API}/(report|agreement|signatures)$",
            rf"\w+ {_API}/(pins/\w+/threshold|disagreements/label-first)$",
        ),
    ),
    Lane("comparison", threads=2, patterns=(rf"GET {_PAGE}/compare/",)),
    Lane(
        "imports",
        threads=2,
        patterns=(
            r"POST /import/",
            rf"POST {_PAGE}/(imports|import-labels|archive)/",
            rf"POST {_API}/rows(/check|/batch)?$",
            rf"POST {_API}/(imports/\d+/undo|delete)$",
        ),
    ),
    Lane("traces", threads=2, patterns=(r"POST (/api/public/otel)?/v1/(traces|logs)$",)),
    # A slow provider must not hold the threads on which people sign in with a password.
    Lane("single sign-on", threads=2, patterns=(r"\w+ /sign-on/",)),
    Lane("other pages", threads=4, patterns=()),  # It takes what no other lane matches.
)


def lane_of(method: str, path: str) -> Lane:
    request = f"{method} {path}"
    for lane in LANES:
        if any(re.match(pattern, request) for pattern in lane.patterns):
            return lane
    return LANES[-1]


class Dispatcher:
    """Stands in for Waitress's dispatcher, and hands each request to the threads of its lane."""

    def __init__(self) -> None:
        self._dispatchers = {lane: ThreadedTaskDispatcher() for lane in LANES}
        for lane, dispatcher in self._dispatchers.items():
            dispatcher.set_thread_count(lane.threads)

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        # A request that could not be parsed may have neither a method nor a path.
        lane = LANES[-1] if request.error else lane_of(request.command, request.path)
        self._dispatchers[lane].add_task(channel)

    def shutdown(self) -> None:
        for dispatcher in self._dispatchers.values():
            dispatcher.set_thread_count(0)  # All lanes stop taking requests before any is awaited.
        for dispatcher in self._dispatchers.values():
            dispatcher.shutdown()
