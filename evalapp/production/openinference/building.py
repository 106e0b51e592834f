"""Finds a trace's question, chunks and answer. docs/reference/traces.md states these rules."""

from collections.abc import Sequence
from typing import TypedDict

from evalapp.production.limits import MAX_SPANS_IN_TRACE
from evalapp.production.openinference.context import context_of, tool_spans
from evalapp.production.openinference.reasons import NoRow, Reason
from evalapp.production.openinference.retrieval import chunks_of
from evalapp.production.openinference.spans import Content, Kind, Span, StoredMessage, as_stored
from evalapp.production.openinference.tree import Tree


class RowDraft(TypedDict):
    """A row in the row format, before it is masked and checked."""

    question: str
    contexts: list[str]
    answer: str
    rag_version: str
    tags: dict[str, str]
    unscored_context: list[StoredMessage]
    conversation_id: str


# The keys and the roles of drafts and of spans, which masking must leave alone.
FORMAT_WORDS = frozenset({"user", "assistant", "tool"}).union(
    *(shape.__annotations__ for shape in (RowDraft, Content, StoredMessage))
)


def build_row(tree: Tree) -> tuple[RowDraft, Span]:
    """The row, and the span that answered. Raises `NoRow` where a row would be a guess."""
    _require_readable(tree)
    last_source = _last_source(tree)
    turn = _find_turn(tree, last_source)
    in_turn = tree.inside(turn)
    retrievals = [span for span in in_turn if span.retrieves]
    writer = _find_writer(turn, in_turn, last_source)
    if writer:  # What was retrieved after the answer was written cannot have gone into it.
        retrievals = [span for span in retrievals if span.start <= writer.end] or retrievals
    first_source = retrievals[0] if retrievals else last_source
    ancestors = tree.ancestors(first_source)
    if (turn and turn.failed) or (ancestors and ancestors[0].failed):
        raise NoRow(Reason.ERROR)
    if not (tree.has_root or (tree.tops == [turn] and writer)):
        raise NoRow(Reason.NO_ROOT)
    chunks = chunks_of(retrievals) if retrievals else []

    asking = (turn, *retrievals) if retrievals else (turn, writer)
    question = next((span.input for span in asking if span and span.input), "")
    answered_in = turn if turn and turn.output else writer
    if not question.strip():
        raise NoRow(Reason.NO_QUESTION)
    if answered_in and answered_in.failed:
        raise NoRow(Reason.ERROR)
    if not (answered_in and answered_in.output.strip()):
        raise NoRow(Reason.NO_ANSWER)

    # Where spans disagree on the version or on a tag, the outermost one wins.
    contents = [span.content for span in (*ancestors, first_source, answered_in)]
    tags: dict[str, str] = {}
    for content in reversed(contents):
        tags |= content.get("tags", {})
    draft = RowDraft(
        question=question,
        contexts=chunks,
        answer=answered_in.output,
        rag_version=next(filter(None, (content.get("rag_version") for content in contents)), ""),
        tags=tags,
        unscored_context=as_stored(context_of(tree, turn, writer)),
        conversation_id=next(filter(None, (content.get("session") for content in contents)), ""),
    )
    return draft, turn or answered_in


def _require_readable(tree: Tree) -> None:
    if len(tree.spans) > MAX_SPANS_IN_TRACE:
        raise NoRow(Reason.TOO_LARGE)
    if any(span.is_withheld for span in tree.spans):
        raise NoRow(Reason.NOT_MASKED)
    if not any(span.kind for span in tree.spans):
        raise NoRow(Reason.NOT_OPENINFERENCE)


def _last_source(tree: Tree) -> Span:
    """The last retrieval, or else the last tool, or else the last model that was sent a result."""
    spans = tree.inside(None)
    retrievals = [span for span in spans if span.retrieves]
    sent_results = [
        span
        for span in spans
        if span.kind == Kind.LLM and any(message.role == "tool" for message in span.messages)
    ]
    if sources := retrievals or tool_spans(tree, None) or sent_results:
        return sources[-1]
    if not tree.has_root:
        raise NoRow(Reason.NO_ROOT)
    raise NoRow(Reason.ERROR if any(top.failed for top in tree.tops) else Reason.NO_RETRIEVAL)


def _find_turn(tree: Tree, retrieval: Span) -> Span | None:
    """The span of one question and its answer: the outermost with either, around the retrieval."""
    turn = next(filter(_has_question_or_answer, tree.ancestors(retrieval)), None)
    if turn is None or _model_calls_after(retrieval, tree.inside(turn)):
        return turn
    # If a model is called afterwards, outside this span, then the span only fetched the chunks.
    outside = tree.inside(None, stop_at=_has_question_or_answer)
    return None if _model_calls_after(retrieval, outside) else turn


def _has_question_or_answer(span: Span) -> bool:
    return span.kind not in (Kind.TOOL, Kind.LLM) and bool(span.input or span.output)


def _model_calls_after(retrieval: Span, spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if span.kind == Kind.LLM and span.end >= retrieval.end]


def _find_writer(turn: Span | None, in_turn: Sequence[Span], retrieval: Span) -> Span | None:
    """The call to a model that wrote the answer, or that should have."""
    if turn and turn.output:
        for span in reversed(in_turn):
            if span.kind == Kind.LLM and span.output.strip() == turn.output.strip():
                return span
    return max(_model_calls_after(retrieval, in_turn), key=lambda span: span.end, default=None)
