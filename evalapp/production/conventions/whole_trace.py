"""Puts a whole trace into the terms of OpenInference, and settles what one span alone cannot."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalapp.production.conventions import bedrock, genai
from evalapp.production.spans.span import OTHER_KIND, Content, Convention, Kind, Span
from evalapp.production.spans.tree import Tree

# A function with more texts than this among its arguments is not searched for a question.
_MAX_ARGUMENTS = 20


def translated(arrived: Sequence[Span]) -> Tree:
    """Takes spans and logs in order of time. The tree is made of copies, and holds no log."""
    logs = defaultdict(list)
    for log in arrived:
        if log.is_log:
            logs[log.parent_id].append(log.content)
    copies = (_copies_of(span, logs[span.span_id]) for span in arrived if not span.is_log)
    tree = Tree(copy for of_one_span in copies for copy in of_one_span)
    _choose_questions(tree)
    _pass_over_tools_without_texts(tree)
    _settle_searches_in_tools(tree)
    _take_chunks_from_prompt(tree)
    _pass_over_fetching_steps(tree)
    return tree


def lacks_texts(span: Span) -> bool:
    """Whether it is a translated call of a model or a tool whose texts were not captured."""
    is_call = bool(span.convention) and span.kind in (Kind.LLM, Kind.TOOL)
    has_texts = span.input or span.output or span.content.get("prompt")
    return is_call and not (has_texts or span.failed)


def _copies_of(span: Span, logs: list[Content]) -> list[Span]:
    content = span.content | span.content.get("translated", Content())
    kind = span.translated_kind or span.kind
    if span.convention and kind in (Kind.LLM, Kind.AGENT, Kind.CHAIN):
        content = genai.with_chat_read(kind, content | genai.joined_chat(content, logs))
    is_root = span.has_remote_parent or span.is_marked_root
    copy = replace(span, kind=kind, content=content, has_remote_parent=is_root)
    if span.convention == Convention.BEDROCK and span.retrieves:
        return bedrock.with_inner_steps(copy)
    return [copy]


def _choose_questions(tree: Tree) -> None:
    """Of a function's arguments, the question is the only one that a model was asked."""
    prompts = {span.content.get("prompt", "").strip() for span in tree.spans} - {""}
    all_prompts = "\n".join(prompts).lower()
    for span in tree.spans:
        texts = set(span.content.get("arguments", ()))
        if not texts or len(texts) > _MAX_ARGUMENTS:
            continue
        if prompts:
            asked = {text for text in texts if _occurs_in(all_prompts, text.lower())}
            texts = asked & prompts if len(asked) > 1 and _uses_tools(tree) else asked
        elif len(texts) == 1:  # With nothing to check it against, it must at least not be an id.
            texts = {text for text in texts if " " in text or not text.isascii()}
        if len(texts) == 1:
            span.content["input"] = texts.pop()


def _uses_tools(tree: Tree) -> bool:
    """An agent's model is usually sent the question as it is, with no template around it."""
    return any(span.kind == Kind.TOOL for span in tree.spans)


def _occurs_in(prompts: str, text: str) -> bool:
    """A short argument, such as a language's code, does not count as part of a word."""
    if " " in text:
        return text in prompts
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", prompts, re.ASCII))


def _pass_over_tools_without_texts(tree: Tree) -> None:
    """If a tool's span lacks its result, the results that the model was sent serve instead."""
    tools = [span for span in tree.spans if span.kind == Kind.TOOL]
    lacks_a_result = any(tool.convention and not (tool.output or tool.failed) for tool in tools)
    if lacks_a_result and any(map(_was_sent_a_result, tree.spans)):
        for tool in tools:
            tool.kind, tool.content = OTHER_KIND, Content()


def _was_sent_a_result(span: Span) -> bool:
    messages = span.messages if span.kind == Kind.LLM else []
    return any(message.role == "tool" and message.text for message in messages)


def _settle_searches_in_tools(tree: Tree) -> None:
    """A model wrote the query of such a search, and it saw only what the tool returned."""
    asked = next((span.input for span in reversed(tree.spans) if _was_sent_a_result(span)), "")
    for search in tree.spans:
        if not (search.retrieves and search.convention):
            continue
        tools = [span for span in tree.ancestors(search) if _is_or_was_a_tool(span)]
        if tools:
            search.content["input"] = asked
            if search.lacks_chunks and (asked or tools[0].output):
                search.kind, search.content = OTHER_KIND, Content()


def _is_or_was_a_tool(span: Span) -> bool:
    return Kind.TOOL in (span.kind, span.translated_kind)


def _take_chunks_from_prompt(tree: Tree) -> None:
    """A lone retrieval that has only ids gets the documents that were put into a later prompt."""
    spans = tree.inside(None)
    searches = [span for span in spans if span.retrieves]
    if len(searches) != 1 or not (searches[0].convention and searches[0].lacks_chunks):
        return
    search = searches[0]
    models = [span for span in spans if span.kind == Kind.LLM and span.start >= search.end]
    if len(models) == 1 and models[0].chunks:
        search.content["chunks"], search.lacks_chunks = models[0].chunks, False


def _pass_over_fetching_steps(tree: Tree) -> None:
    """A step that retrieves, and ends before the next call to a model, did not write the answer."""
    spans = tree.inside(None)
    models = [span for span in spans if span.kind == Kind.LLM]
    for search in (span for span in spans if span.retrieves):
        next_model = next((model for model in models if model.start >= search.end), None)
        if next_model is None:
            continue
        around_model = set(tree.ancestors(next_model))
        for step in tree.ancestors(search):
            is_a_step = step.convention and step.kind in (Kind.CHAIN, Kind.AGENT)
            if is_a_step and step not in around_model and step.end <= next_model.start:
                search.content["input"] = search.input or step.input
                step.content |= Content(input="", output="")
