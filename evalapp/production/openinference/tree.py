"""Arranges the spans of one trace by their parents."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from evalapp.production.openinference.spans import Kind, Span

# Spans inside these kinds are ignored. Only the outer retriever's result counts, and a model that
# a guardrail or an evaluator calls does not write the answer.
_OPAQUE_KINDS = (Kind.RETRIEVER, Kind.RERANKER, Kind.GUARDRAIL, Kind.EVALUATOR)


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_id = {span.span_id: span for span in spans}
        self.spans = sorted(self._by_id.values(), key=time_order)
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

    def ancestors(self, span: Span) -> list[Span]:
        """The outermost comes first. Parents that form a cycle are listed once."""
        seen: dict[Span, None] = {}  # A dict serves as an ordered set.
        parent = self._by_id.get(span.parent_id)
        while parent and parent not in seen:
            seen[parent] = None
            parent = self._by_id.get(parent.parent_id)
        return list(reversed(seen))

    def inside(
        self, outer: Span | None, stop_at: Callable[[Span], bool] = lambda _: False
    ) -> list[Span]:
        """The spans inside `outer` in order of time, or those of the whole trace if it is None.

        A span for which `stop_at` is true is listed, but its children are not.
        """
        descendants = []
        pending = list(self._children[outer])
        while pending:
            span = pending.pop()
            descendants.append(span)
            if span.kind not in _OPAQUE_KINDS and span is not outer and not stop_at(span):
                pending += self._children[span]
        return sorted(descendants, key=time_order)


def time_order(span: Span) -> tuple[int, int, bool, str]:
    """Some clocks and exports count milliseconds, in which a search and its reranker may tie."""
    return span.start, span.end, span.kind == Kind.RERANKER, span.span_id
