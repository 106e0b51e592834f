"""The spans of one trace, and which lies inside which."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from evalapp.production.openinference.spans import Kind, Span

# Only the outer retriever's result counts, and a model inside a check writes no answer.
_CLOSED = (Kind.RETRIEVER, Kind.RERANKER, Kind.GUARDRAIL, Kind.EVALUATOR)


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_id = {span.span_id: span for span in spans}
        self.spans = sorted(self._by_id.values(), key=in_time)
        self._children: dict[Span | None, list[Span]] = defaultdict(list)
        for span in self.spans:
            self._children[self._by_id.get(span.parent_id)].append(span)

    @property
    def tops(self) -> list[Span]:
        """The root, and any span whose parent did not come."""
        return self._children[None]

    @property
    def has_root(self) -> bool:
        return any(not top.parent_id or top.has_remote_parent for top in self.tops)

    def around(self, span: Span) -> list[Span]:
        """Its ancestors, the outermost first."""
        found: dict[Span, None] = {}
        while (parent := self._by_id.get(span.parent_id)) and parent not in found:
            found[span := parent] = None
        return list(reversed(found))

    def inside(
        self, outer: Span | None, stop_at: Callable[[Span], bool] = lambda _: False
    ) -> list[Span]:
        """Its steps in order of time, or with None those of the whole trace."""
        found, ahead = [], list(self._children[outer])
        while ahead:
            found.append(span := ahead.pop())
            if span.kind not in _CLOSED and span is not outer and not stop_at(span):
                ahead += self._children[span]
        return sorted(found, key=in_time)


def in_time(span: Span) -> tuple[int, int, bool, str]:
    """Some clocks and exports count milliseconds, in which a search and its reranker may tie."""
    return span.start, span.end, span.kind == Kind.RERANKER, span.span_id
