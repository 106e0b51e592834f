"""Finds the citation marks that a claim's wording leaves out.

Where a mark could be either a citation or content, it stays: a stray mark is harmless in a
claim, and a missing range or index changes what the claim says.
"""

import re

LIST_MARKER = r"[ \t]*(?:>[ \t]*)*(?:[-*+•]|\d{1,3}[.)]|#{1,6}|>)[ \t]+"
CITATION = r"(?:\[\^?(?:doc ?|source ?)?\d{1,3}(?: ?[,–-] ?\d{1,3})*\]|【[^】]{1,30}】)"
CITATIONS = rf"(?P<citations> ?{CITATION}+)"

_HIGHEST_IN_A_GROUP = 15  # Brackets that list a higher number hold values, not citations.
# After one of these, the brackets are a part of the sentence: "lies in [1, 5]".
_LEADS_TO_A_VALUE = re.compile(
    r"(?:[=∈\[]|\b(?:in|within|between|from|to|of|is|are|be|was|and|or|as|returns?|equals?|gives"
    r"|range|interval|list|array|vector|shape|im|ist|von|zwischen|intervall|bereich|dans|est|entre"
    r"|intervalle|en|es|em|de|rango|intervalo|intervallo|в|от|диапазоне|интервале)|区间|范围|範囲)"
    r" ?$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[*_]* ?(?:[.,;:!?)|。，；！？]|$)")


def citation_spans(sentence: str) -> list[tuple[int, int]]:
    """A mark that opens the sentence names an entry, as in "[1]: Smith, 2020", and stays."""
    if "[" not in sentence and "【" not in sentence:
        return []
    cited = filter(is_citation, re.finditer(CITATIONS, sentence))
    return [
        marks.span() for marks in cited if marks.start() or not sentence[marks.end() :].strip(" .")
    ]


def is_citation(match: re.Match[str]) -> bool:
    """Tells a citation, "as shown [1]", from an index, "x[1]", and a range, "in [1, 5]"."""
    marks = match[0]
    sentence = match.string
    if re.search(r"[\^【a-z]", marks):
        return True
    before = sentence[max(0, match.start() - 20) : match.start()]
    groups = [[int(number) for number in re.findall(r"\d+", mark)] for mark in marks.split("][")]
    may_be_an_index = re.search(r"[A-Za-z_]$", before) and not marks.startswith(" ")
    if may_be_an_index:
        is_last = sentence[match.end() : match.end() + 2] in ("", ".", "!", "?")
        return is_last and groups[0] != [0] and all(map(_could_be_sources, groups))
    if _LEADS_TO_A_VALUE.search(before):
        return False
    if all(len(numbers) == 1 for numbers in groups):
        return True
    return bool(_CLAUSE_END.match(sentence, match.end())) and all(map(_could_be_sources, groups))


def _could_be_sources(numbers: list[int]) -> bool:
    is_distinct = len(set(numbers)) == len(numbers)
    is_low = min(numbers) > 0 and max(numbers) <= _HIGHEST_IN_A_GROUP
    return len(numbers) == 1 or (is_distinct and is_low)
