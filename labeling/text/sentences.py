"""Splits a text into sentences.

The local judge reads chunks by these sentences. A change that moves one changes its scores, and
needs a new `VERSION` in evalapp/judging/local/signals.py.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sentencex

from labeling.text.markup import CITATION, LIST_MARKER
from labeling.text.overlap import count_words


class Span(NamedTuple):
    """Offsets in Unicode code points."""

    start: int
    end: int


_WINDOW = 4000  # characters
_BOLD_LEAD = r"\*\*[^*\n]+(?::\*\*|\*\*:)"
# A list item, heading, table row or paragraph never continues the sentence before it.
_BLOCK_START = re.compile(
    rf"\n(?={LIST_MARKER}|[ \t]*(?:\||```|\r?\n|{_BOLD_LEAD}))|(?<=\|)[ \t\r]*\n"
)
HEADING = re.compile(r"^[ \t]*(?:#{1,6}[ \t].*|\*\*[^*\n]+:\*\*[ \t\r]*)$", re.MULTILINE)
CODE_BLOCK = re.compile(r"^[ \t]*```[^\n`]*\n(?s:.*?)\n[ \t]*```[ \t\r]*$", re.MULTILINE)
_LEADING_CITATIONS = re.compile(rf"(?:\s*{CITATION})+[.。]?")
_ABBREVIATION = re.compile(
    r"(?:\b(?:approx|ca|cf|incl|excl|max|min|no|nr|vs|fig|est|resp|bzw|ggf|vgl|evtl|inkl|kl|kr"
    r"|ок|стр|тыс|руб|млн|etc)|\b[^\W\d])\.$",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"\b(?:Dr|Mr|Mrs|Ms|Prof|St|Sra?|Sres|Srta|Dra|Dña|Profa|Lic|Ing|Avda|Sta|Mme|Mlle|MM|Sig"
    r"|Sig\.ra|Dott|Dott\.ssa|Avv|Hr|Hrn|Dhr|Mevr|dhr|mevr|Mgr|ул|проф|им"
    r"|vs|bzw|vgl|z\. ?B|e\.g|i\.e|p\. ?ej|f\.eks|т\. ?е)\.$"
)
# German and the Nordic languages write an ordinal with a stop: "im 19. Jahrhundert", "3. Mai".
_ORDINAL = re.compile(r"\b(?:im|vom|zum|zur|der|den|dem|des|das|seit) \d{1,3}\.$", re.IGNORECASE)
_MONTH = re.compile(
    r"(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember)\b"
)
# A number of a list that is written on one line: "Steps: 1. Open it. 2. Fill it."
_ITEM_NUMBER = re.compile(r"(?:^|(?<=[:.;!?\n]))[ \t]*(\d{1,2})[.)](?= [^\d\s])")
_END_OF_A_ONE = re.compile(r"[.)] (?<=[^\D02-9]..)")  # of the number 1, in any script
_DAY = re.compile(r"\b\d{1,2}\.$")
_LIST_MARKER = re.compile(LIST_MARKER)


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence stands in the text, without the white space around it."""
    cuts = {0, len(text)}
    # A pattern takes far longer to find nothing than a search for the signs that it needs.
    if "\n" in text:
        cuts.update(block_start.end() for block_start in _BLOCK_START.finditer(text))
    if "#" in text or "**" in text:
        for heading in HEADING.finditer(text):
            cuts.update(heading.span())
    item_numbers = _item_numbers(text) if _END_OF_A_ONE.search(text) else []
    # A list's first item stays with the words that introduce the list.
    cuts.update(start for start, end in item_numbers if text[start : end - 1] != "1")
    number_ends = {number.end for number in item_numbers}
    code_blocks = (
        {Span(*code.span()) for code in CODE_BLOCK.finditer(text)} if "```" in text else set()
    )
    for block in code_blocks:
        cuts = {cut for cut in cuts if not block.start < cut < block.end} | set(block)
    edges = sorted(cuts)
    spans = []
    for block in map(Span, edges, edges[1:]):
        if block in code_blocks:
            spans.append(_trim(text, block))
        else:
            spans += _split_block(text, block, number_ends)
    return spans


def sentence_spans_by_windows(text: str) -> Iterator[Span]:
    """For where a person waits: the splitter's time grows with the square of a text without spaces.

    A sentence that is longer than a window comes in pieces.
    """
    if len(text) <= _WINDOW:
        yield from sentence_spans(text)
        return
    position = 0
    while position < len(text):
        window = text[position : position + _WINDOW]
        if position + _WINDOW < len(text) and window.rfind(" ") > _WINDOW // 2:
            window = window[: window.rfind(" ")]
        spans = [Span(position + start, position + end) for start, end in sentence_spans(window)]
        position += len(window)
        if position < len(text) and len(spans) > 1:
            position = spans.pop().start  # The window may have cut its last sentence short.
        yield from spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def is_fragment(claim: str) -> bool:
    """Too short to be checked without its question, like "Phone support" or "Yes."."""
    return count_words(claim) <= (2 if claim.rstrip()[-1:] in ".!?。！？" else 4)


def _item_numbers(text: str) -> list[Span]:
    """Only numbers that count up from 1 are a list's, since a sentence may also end in one."""
    lists: list[list[Span]] = []
    for match in _ITEM_NUMBER.finditer(text):
        number = int(match[1])
        span = Span(match.start(1), match.end())
        if number == 1:
            lists.append([span])
        elif lists and number == len(lists[-1]) + 1:
            lists[-1].append(span)
    return [span for numbers in lists if len(numbers) > 1 for span in numbers]


def _split_block(text: str, block: Span, number_ends: set[int]) -> list[Span]:
    """`number_ends` are the offsets after the numbers of a list, where no sentence ends."""
    spans: list[Span] = []
    # A row has no declared language. The English rules also know the stops of other scripts.
    for boundary in sentencex.get_sentence_boundaries("en", text[block.start : block.end]):
        start, end = block.start + boundary["start_index"], block.start + boundary["end_index"]
        citations = _LEADING_CITATIONS.match(text, start, end)
        if spans and citations:  # They belong to the sentence before.
            start = citations.end()
            spans[-1] = Span(spans[-1].start, start)
        piece = text[start:end]
        sentence = piece.strip()
        if not sentence:
            continue
        start = end - len(piece.lstrip())
        end = start + len(sentence)
        if spans:
            start_before, end_before = spans[-1]
            if end_before in number_ends or _continues(text[start_before:end_before], sentence):
                start = spans.pop().start
        spans.append(Span(start, end))
    return spans


def _trim(text: str, span: Span) -> Span:
    piece = text[span.start : span.end]
    return Span(span.end - len(piece.lstrip()), span.start + len(piece.rstrip()))


def _continues(before: str, after: str) -> bool:
    """Whether the stop between two pieces belongs to an abbreviation or a list number."""
    if _LIST_MARKER.fullmatch(before + " "):
        return True
    ending = before[-12:]  # This holds the longest of the words that are looked for.
    if ending[-2:-1].isdecimal() and (
        _ORDINAL.search(ending) or (_MONTH.match(after) and _DAY.search(ending))
    ):
        return True
    if _TITLE.search(ending):
        return True
    return (after[0].islower() or after[0].isdigit()) and bool(_ABBREVIATION.search(ending))
