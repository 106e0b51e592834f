"""Which chunks an answer was given."""

from collections.abc import Sequence

from evalapp.production.openinference.reasons import NoRow, Reason
from evalapp.production.openinference.spans import Kind, Span


def chunks_of(retrievals: Sequence[Span]) -> list[str]:
    """Several retrievals add up in order of time. A reranker replaces those that fed it."""
    standing: list[Span] = []
    for span in retrievals:
        if span.failed:
            continue
        if span.kind == Kind.RERANKER:
            standing = [earlier for earlier in standing if not _fed(earlier, span)]
        standing.append(span)
    if not standing:
        raise NoRow(Reason.ERROR)
    if any(span.lacks_chunks for span in standing):
        raise NoRow(Reason.CHUNKS_MISSING)
    chunks: list[str] = []
    for span in standing:
        known = set(chunks)
        chunks += [chunk for chunk in span.chunks if chunk not in known]
    return chunks


def _fed(earlier: Span, reranker: Span) -> bool:
    candidates = set(reranker.content.get("candidates", ()))
    if earlier.kind == Kind.RERANKER:
        return candidates.issuperset(earlier.chunks)
    # A filter between the two may have taken some chunks out.
    return not (candidates and earlier.chunks) or not candidates.isdisjoint(earlier.chunks)
