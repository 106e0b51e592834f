"""What is known of how answers decline in one language."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Patterns(NamedTuple):
    refusal: re.Pattern[str]
    opening: re.Pattern[str]
    advice: re.Pattern[str]
    topics: re.Pattern[str]
    turn: re.Pattern[str]


@dataclass(frozen=True)
class Language:
    """Each field but the first two is a regular expression for a text in lower case."""

    name: str
    # Every refusal holds one of these. They let most answers skip the language's patterns.
    negations: tuple[str, ...]
    refusal: str  # "I don't know", "the documents do not say"
    # This may stand before a refusal, as a sentence or up to a comma: "sorry", "based on the text".
    opening: str
    advice: str  # This may follow a refusal: "please ask support".
    topics: str  # This may stand on either side, and says only what the sources hold or lack.
    turn: str  # After one of these, an answer usually goes on to facts: "but", "however".

    @cached_property
    def compiled(self) -> Patterns:
        """They are compiled when first needed, so that no command starts more slowly."""
        return Patterns(*(re.compile(getattr(self, name)) for name in Patterns._fields))


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def words(*patterns: str) -> str:
    """Any of the patterns, as whole words."""
    return rf"\b{any_of(*patterns)}\b"


def gap(most_words: int) -> str:
    """A space, with up to so many words in it."""
    return rf" (?:[\w'-]+ ){{0,{most_words}}}"
