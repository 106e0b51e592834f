"""Cuts the text of an answer into clauses, spelled in the one way that the patterns expect."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from evalapp.comparison.declines.language import any_of
from labeling.text.markdown.reasoning import reasoning_spans

_MARKUP = re.compile(r"</?(?:answer|p|br|b|i)>|[*_`#>\"“”„«»「」]|\[(?:doc)?\d{1,2}\]")
_ABBREVIATIONS = (r"[^\W\d_]", "vs", "etc", "dr", "mr", "mrs", "ms", "st", "inc", "bzw", "ca", "nr")
# It starts with the dot and looks back, since a search for a plain character is much quicker.
_DOT_OF_ABBREVIATION = re.compile(
    r"\.(?= ?\w)" + any_of(*(rf"(?<=\b{word}\.)" for word in _ABBREVIATIONS))
)
# Chinese joins whole sentences with commas.
_STOP = re.compile(r"([.!?;:]+(?=\s|$|[^\x00-\u2fff])|[。\n]|,(?<=[\u4e00-\u9fff],)| [-–—] |—)")
_AROUND_A_CLAUSE = " ,、.!¡¿()-•…'"


class Clause(NamedTuple):
    text: str
    is_question: bool
    follows_a_turn: bool  # It comes after a word like "but".


def without_reasoning(answer: str) -> str:
    for start, end in reversed(reasoning_spans(answer)):
        answer = answer[:start] + answer[end:]
    return answer.strip()


def plain(text: str) -> str:
    """In lower case, and without Markdown or quotation marks. Line breaks stay."""
    text = unicodedata.normalize("NFKC", text.replace("’", "'").replace("´", "'")).casefold()
    lines = _MARKUP.sub("", text).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines)


def clauses_of(text: str, turn: re.Pattern[str]) -> Iterator[Clause]:
    pieces = _STOP.split(_DOT_OF_ABBREVIATION.sub("", text))
    for sentence, stop in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        for place, part in enumerate(turn.split(sentence.strip())):
            if any(map(str.isalnum, part)):
                yield Clause(part.strip(_AROUND_A_CLAUSE), "?" in stop, place > 0)
