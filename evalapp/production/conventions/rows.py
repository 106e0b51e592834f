"""Gives a trace to the builder of rows, and says in the trace's own terms why it made none."""

import re
from collections.abc import Sequence

from evalapp.production.conventions.whole_trace import lacks_texts, translated
from evalapp.production.spans.building import RowDraft, build_row, require_readable
from evalapp.production.spans.reasons import NoRow, Reason
from evalapp.production.spans.span import Convention, Kind, Span
from evalapp.production.spans.tree import Tree

# A translated trace has a reason for each of these, whose name begins with its convention.
_MISSING_PARTS = {
    Reason.NO_RETRIEVAL: "retrieval",
    Reason.CHUNKS_MISSING: "chunks",
    Reason.NO_QUESTION: "question",
    Reason.NO_ANSWER: "answer",
}
_PLACE_FOR_A_VALUE = re.compile(r"\{\s*(context|question|query|input|documents)\s*\}")
_SHORTEST_TELLING_CHUNK = 30  # A question may well contain a shorter one by chance.


def row_of(arrived: Tree) -> tuple[RowDraft, Span]:
    """The row, and the span that answered. Translations count only if there is no row without."""
    require_readable(arrived.spans)
    spans = [span for span in arrived.spans if not span.is_log]
    if not spans:
        raise NoRow(Reason.ONLY_LOGS)
    try:
        return build_row(Tree(spans))
    except NoRow:
        if not any(span.convention or span.is_marked_root for span in spans):
            raise
    tree = translated(arrived.spans)
    try:
        row, answered_in = build_row(tree)
        _require_plausible(row, tree)
    except NoRow as no_row:
        raise NoRow(_in_its_own_terms(no_row.reason, tree.inside(None))) from None
    return row, answered_in


def name_of(arrived: Tree) -> str:
    """The name of the outermost span that has one, where OpenInference's come first."""
    contents = [span.content for span in (*arrived.tops, *arrived.spans)]
    contents += [content.get("translated", {}) for content in contents]
    return next(filter(None, (content.get("name") for content in contents)), "")


def _require_plausible(row: RowDraft, tree: Tree) -> None:
    """Any function can be traced, so what it was given may be a prompt, and its result chunks."""
    spans = tree.inside(None)
    if any(span.kind == Kind.TOOL and lacks_texts(span) for span in spans):
        raise NoRow(Reason.NO_RETRIEVAL)
    question, answer = row["question"], row["answer"]
    chunks = [chunk for chunk in row["contexts"] if len(chunk) >= _SHORTEST_TELLING_CHUNK]
    has_a_chunk = any(chunk in question and chunk != question for chunk in chunks)
    if has_a_chunk or _PLACE_FOR_A_VALUE.search(question) or _is_built_prompt(question, spans):
        raise NoRow(Reason.NO_QUESTION)
    is_from_a_model = any(span.kind == Kind.LLM and span.output == answer for span in spans)
    only_repeats_chunks = bool(row["contexts"]) and all(
        chunk in answer for chunk in row["contexts"]
    )
    if only_repeats_chunks and not is_from_a_model:
        raise NoRow(Reason.NO_ANSWER)


def _is_built_prompt(question: str, spans: Sequence[Span]) -> bool:
    """Whether only a model was given it, and it has one of a function's arguments within it."""
    if any(span.kind != Kind.LLM and span.input == question for span in spans):
        return False
    arguments = (text for span in spans for text in span.content.get("arguments", ()))
    return any(" " in text and text in question and text != question.strip() for text in arguments)


def _in_its_own_terms(reason: Reason, spans: Sequence[Span]) -> Reason:
    if reason not in _MISSING_PARTS:
        return reason
    if without_texts := _without_texts(spans):
        return _reason_of(without_texts, "content", reason)
    if reason == Reason.CHUNKS_MISSING:
        spans = [span for span in spans if span.retrieves and span.lacks_chunks]
    if any(span.kind and not span.convention for span in spans):
        return reason  # OpenInference's own spans take part, and its advice holds for them.
    return _reason_of(spans, _MISSING_PARTS[reason], reason)


def _without_texts(spans: Sequence[Span]) -> list[Span]:
    """The spans which show that the instrumentation was told not to capture texts."""
    models = [span for span in spans if span.kind == Kind.LLM]
    if models and all(map(lacks_texts, models)):
        return models
    if tools := [span for span in spans if span.kind == Kind.TOOL and lacks_texts(span)]:
        return tools
    steps = [span for span in spans if span.convention and span.kind in (Kind.CHAIN, Kind.AGENT)]
    texts = ("input", "output", "prompt", "arguments")
    return [] if any(span.content.get(key) for span in spans for key in texts) else steps


def _reason_of(spans: Sequence[Span], part: str, general: Reason) -> Reason:
    present = {span.convention for span in spans}
    convention = next((convention for convention in Convention if convention in present), None)
    if convention == Convention.BEDROCK:
        return Reason.BEDROCK_CHUNKS if part in ("content", "retrieval", "chunks") else general
    return Reason(f"{convention}_{part}") if convention else general
