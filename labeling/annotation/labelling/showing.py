"""Renders a row's texts for the labelling page, with the offsets that the page marks them by."""

from collections.abc import Collection, Mapping, Sequence

from labeling.oracle.steps import Part
from labeling.text.drafting import Why, draft
from labeling.text.markdown.nodes import Kind
from labeling.text.markdown.parsing import parse
from labeling.text.markdown.rendering import render
from labeling.text.messages import Message, Source
from labeling.text.storable import Json
from labeling.text.suggesting.passages import passage_spans


def shown_fields(
    texts: Mapping[Part, str],
    sources: Sequence[Source],
    background: Sequence[Message],
    shapes: Collection[Part],
) -> Json:
    """`shapes` are the texts whose claims the annotator may change, and so add skipped parts to."""
    return {
        "texts": {part: {"text": text, "html": render(text)} for part, text in texts.items()},
        "skipped": {part: _skipped_json(texts[part]) for part in shapes},
        "chunks": [_source_json(source) for source in sources],
        "background": [_message_json(message) for message in background],
    }


def _skipped_json(text: str) -> list[Json]:
    """The parts that could become claims. A table's headers are in its claims already."""
    parts = [part for part in draft(text).skipped if part.why != Why.MARKS]
    tables = [block for block in parse(text) if block.kind is Kind.TABLE] if "|" in text else []
    return [
        part._asdict()
        | {"in_table": any(table.start <= part.start < table.end for table in tables)}
        for part in parts
    ]


def _source_json(source: Source) -> Json:
    return {
        "text": source.text,
        # A tool's result is mostly JSON or a log, whose marks are not Markdown.
        "html": None if source.is_tool else render(source.text),
        "sentences": list(passage_spans(source.text)),
        "name": source.name,
        "title": source.title,
        "call": source.call,
    }


def _message_json(message: Message) -> Json:
    html = render(message.text) if message.role == "assistant" else None
    return {"role": message.role, "call": message.call, "text": message.text, "html": html}
