"""Stored replies that answer in an endpoint's place."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from evalapp.judging.endpoints.endpoint import Json
from evalapp.judging.endpoints.replies import Exchange, status_of
from labeling.text.storable import digest, make_storable

_MISSING = {"status": 404, "reply": "No stored reply fits this request."}
_ANSWER = ("status", "reply", "error", "timed_out", "thinking_stripped")


def request_digest(request: Json) -> str:
    return digest(make_storable(request.get("messages", request)))[:16]


def recording(replies: Json) -> Callable[[Json], Exchange]:
    def answer(request: Json) -> Exchange:
        reply = replies.get(request_digest(request))
        return {"status": 200, "reply": reply} if reply else _MISSING

    return answer


def playback(exchanges: Iterable[Exchange]) -> Callable[[Json], Exchange]:
    """Each reply once and in order, since a metric may ask the same thing several times."""
    waiting: dict[str, deque[Exchange]] = defaultdict(deque)
    for one in exchanges:
        if isinstance(one.get("request"), dict) and ("status" in one or "error" in one):
            same = waiting[request_digest(one["request"])]
            if same and status_of(same[-1]) != 200:
                same.pop()  # the provider failed and was asked again, unseen by the framework
            same.append({key: one[key] for key in _ANSWER if key in one})

    def answer(request: Json) -> Exchange:
        same = waiting[request_digest(request)]
        return same.popleft() if same else _MISSING

    return answer
