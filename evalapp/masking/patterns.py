"""Checks and runs a lead's own regular expressions, within limits of size and time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from evalapp.masking.shapes import Occurrence
from labeling.errors import InputError

MAX_PATTERNS = 50
MAX_LENGTH = 500
MAX_REPEATS = 100_000  # The compiler writes out each counted repeat, such as `a{1000}`.
SECONDS = 1.0  # for one pattern on one text
MAX_TIMEOUTS = 3  # After these a pattern is not tried again, or a batch would take minutes.
KIND = "[A-Z][A-Z0-9_]{0,29}"  # a pattern's name, which begins its placeholders


class TooSlow(InputError):
    """The text could not be masked, so it must not be stored."""


@dataclass
class Pattern:
    kind: str
    compiled: regex.Pattern[str]
    timeouts: int = 0

    def find(self, text: str) -> Iterator[Occurrence]:
        for match in self.matches(text):
            if match[0]:
                yield Occurrence(match.start(), match.end(), self.kind, match[0].casefold())

    def matches(self, text: str) -> list[regex.Match[str]]:
        if self.timeouts < MAX_TIMEOUTS:
            try:
                return list(self.compiled.finditer(text, timeout=SECONDS, concurrent=True))
            except (TimeoutError, MemoryError):
                self.timeouts += 1
        raise TooSlow(f"The masking pattern {self.kind} takes too long. Make it simpler.")


def parse_patterns(text: str) -> list[Pattern]:
    """Each line that is not empty holds one pattern, as NAME=PATTERN."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) > MAX_PATTERNS:
        raise InputError(f"There may be {MAX_PATTERNS} patterns.")
    return [_parse(number, line) for number, line in lines]


def _parse(number: int, line: str) -> Pattern:
    def refusal(why: str) -> InputError:
        return InputError(f"Pattern {number} {why}.")

    name, _, source = (part.strip() for part in line.partition("="))
    if not (source and regex.fullmatch(KIND, name.upper())):
        raise refusal(r"must be NAME=PATTERN, such as CUSTOMER=C-\d{6}")
    if len(source) > MAX_LENGTH:
        raise refusal(f"may have {MAX_LENGTH} characters")
    repeat_counts = regex.findall(r"\{\s*(\d+)", source)
    if math.prod(int(count) or 1 for count in repeat_counts) > MAX_REPEATS:
        raise refusal("has too many counted repeats. Use + in place of some")
    try:
        pattern = Pattern(name.upper(), regex.compile(source))
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise refusal(f"is no regular expression: {error}") from error
    if pattern.matches(""):
        raise refusal("matches even an empty text")
    return pattern
