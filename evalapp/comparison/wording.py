"""A figure in words, the same on a page and in a terminal."""

from collections.abc import Callable

from evalapp.comparison.inference.figures import Figure
from evalapp.filters import figure, percent, signed

_STYLES: dict[str, Callable[[float | None], str]] = {
    "figure": figure,
    "signed": signed,
    "percent": percent,
}


def written(found: Figure, style: str = "figure") -> tuple[str, str]:
    """Its value, and its interval or else the reason that it has none."""
    write = percent if found.count is not None else _STYLES[style]
    ends = " to ".join(map(write, found.interval)) if found.interval else found.why
    if found.value is None:
        return "undefined", ends
    return write(found.value) if found.count is None else f"{found.count:,} of {found.n:,}", ends


def told(found: Figure, style: str = "figure") -> str:
    value, ends = written(found, style)
    return f"{value} ({ends})"
