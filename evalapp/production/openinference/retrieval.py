"""Works out from a trace's retrievers and rerankers which chunks the answer was based on."""

from collections.abc import Sequence

from evalapp.production.openinference.reasons import NoRow, Reason
from evalapp.production.openinference.spans import Kind, Span


def chunks_of(retrievals: Sequence[Span]) -> list[str]:
    """Several retrievals add up in order of time. A reranker replaces those that fed it."""
    counted: list[Span] = []
    for span in retrievals:
        if span.failed:
            continue
        if span.kind == Kind.RERANKER:
            counted = [earlier for earlier in counted if not _was_fed_to(earlier, span)]
        counted.append(span)
    if not counted:
        raise NoRow(Reason.ERROR)
    if any(span.lacks_chunks for span in counted):
        raise NoRow(Reason.CHUNKS_MISSING)
    chunks: list[str] = []
    for span in counted:
        known = set(chunks)
        chunks += [chunk for chunk in span.chunks if chunk not in known]
    return chunks


def _was_fed_to(earlier: Span, reranker: Span) -> bool:
    candidates = set(reranker.content.get("candidates", ()))
    if earlier.kind == Kind.RERANKER:
        return candidates.issuperset(earlier.chunks)
    if not candidates or not earlier.chunks:
        return True
    # One shared chunk is enough, because a filter between the two may have removed the others.
    return not candidates.isdisjoint(earlier.chunks)
