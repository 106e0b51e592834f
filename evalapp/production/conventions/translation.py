"""What each convention's reader is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalapp.production.conventions.values.dotted import Attributes
from evalapp.production.spans.span import Content, Convention, Kind


class Event(NamedTuple):
    """An event of a span, or a log record."""

    name: str
    attributes: Attributes  # Their values are not flattened.
    body: Any = None


class RawSpan(NamedTuple):
    name: str
    attributes: Attributes
    events: Sequence[Event] = ()
    is_cut: bool = False  # The SDK dropped some of its attributes or events.


@dataclass
class Translation:
    """A span in the terms of OpenInference."""

    convention: Convention
    kind: str
    content: Content = field(default_factory=Content)
    lacks_chunks: bool = False


def retrieval(convention: Convention, asked: Content, chunks: list[str] | None) -> Translation:
    content = asked | Content(chunks=chunks or [], messages=[])
    return Translation(convention, Kind.RETRIEVER, content, lacks_chunks=chunks is None)


def under(attributes: Attributes, prefix: str) -> dict[str, Any]:
    """The attributes whose names begin with the prefix, by the rest of their names."""
    return {
        name.removeprefix(prefix): value
        for name, value in attributes.items()
        if name.startswith(prefix)
    }
