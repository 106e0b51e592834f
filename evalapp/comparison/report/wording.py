"""A figure in words, the same on a page and in a terminal."""

from collections.abc import Callable
from math import copysign

from evalapp.filters import figure, percent, signed
from evalapp.stats.figure import Figure

_STYLES: dict[str, Callable[[float | None], str]] = {
    "figure": figure,
    "signed": signed,
    "percent": percent,
}


def written(found: Figure, style: str = "figure") -> tuple[str, str]:
    """Its value, and its interval or else the reason that it has none."""
    write = percent if found.count is not None else _STYLES[style]
    write_end = _signed_end if write is signed else write
    ends = " to ".join(map(write_end, found.interval)) if found.interval else found.why
    if found.value is None:
        return "undefined", ends
    return write(found.value) if found.count is None else f"{found.count:,} of {found.n:,}", ends


def _signed_end(end: float | None) -> str:
    """Which side of 0 an interval ends on decides a finding, so rounding must not hide it."""
    if not end or abs(end) >= 0.005:
        return signed(end)
    # Outwards where three decimals would still show 0.
    return f"{copysign(max(abs(end), 0.001), end):+.3f}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def told(found: Figure, style: str = "figure") -> str:
    value, ends = written(found, style)
    return f"{value} ({ends})"
