"""Reads which chunks an answer cites, and for which of its claims."""

import re
from typing import NamedTuple

_NAMES = {
    "English": "passages?|doc(?:ument)?s?|sources?|contexts?|chunks?|excerpts?|snippets?"
    "|references?|refs?|citations?|cite|search results?",
    "German": "dokument(?:en?|s)?|quellen?|passagen|kontext|textstellen?|auszug|abschnitt(?:en?)?",
    "Romance": "documentos?|documenti|fuentes?|fontes?|fonti|pasajes?|passagens?|passagem"
    "|passaggio|fragmentos?|trechos?|contextos?|contexte|extraits?",
    "Dutch, Polish, Turkish, Indonesian": "bron|źródło|kaynak|belge|dokumen|sumber",
    "Russian": r"(?:документ|источник|фрагмент|отрыв[ок]к?)[а-я]{0,3}",
    "Vietnamese": "tài liệu|nguồn|đoạn(?: văn)?|ngữ cảnh",
    "Hindi": "दस्तावेज़?|स्रोत|अंश|संदर्भ",
    "Arabic": "[لوب]{0,2}(?:ال)?(?:مصدر|مستند|وثيقة|مقطع|فقرة)",
    "Korean": "문서|출처|자료",
}
_UNSPACED_NAMES = (
    "文档|文檔|文献|文獻|资料|資料|来源|來源|段落|片段|参考|文書|出典|ソース|ドキュメント|パッセージ"
    "|コンテキスト|เอกสาร(?:ที่)?|แหล่งที่มา"
)
_NAME = rf"(?:(?<!\w)(?:{'|'.join(_NAMES.values())})|{_UNSPACED_NAMES})"
_NAME_AND_GAP = rf"{_NAME}[ _:：.#-]{{0,3}}(?:(?:no\.|nr\.|n[°º]|№|số|رقم) ?)?"
_NUMBER = r"\d{1,3}(?![.,]\d{3}|\.\d|\d)"
_AND = r"(?:and|und|et|y|e|en|và|и|और|و|和|与|及|と|และ|&)"
_BETWEEN = rf" ?(?:[,;，、،] ?(?:{_AND} )?|{_AND}|[–~〜-]) ?"
_NUMBERS = rf"{_NUMBER}(?:{_BETWEEN}(?:{_NAME_AND_GAP})?{_NUMBER}){{0,20}}"
# In prose, a number between a comma and a word begins the next clause: "in passage 2, 3 plans".
_NUMBERS_IN_PROSE = rf"{_NUMBERS}(?:(?! ?\w)|(?<!, \d)(?<!, \d\d))"
_CITATION = re.compile(
    "|".join(
        [
            r"(?P<code>```(?s:.*?)(?:```|\Z)|`[^`\n]{1,200}`)",
            rf"[\[【［〔(（]{{1,2}}{_NAME_AND_GAP}(?P<named>{_NUMBERS})",
            rf"[\[【［〔]{{1,2}}\^?(?P<bare>{_NUMBERS})(?:\^|†[^】\]]{{0,80}})?[\]】］〕]",
            rf"<sup>(?P<raised>{_NUMBERS})</sup>",
            rf"{_NAME_AND_GAP}(?P<prose>{_NUMBERS_IN_PROSE})",
            r"第(?P<ordinal>\d{1,3}|[一二三四五六七八九十])(?:段|[篇个份](?:文档|资料|段落))",
        ]
    ),
    re.IGNORECASE,
)
# Every citation has a short number or an ordinal, which are far quicker to look for.
_SIGN_OF_A_CITATION = re.compile(r"[\d第](?:(?<=第)|(?<!\d\d)\d{0,2}(?!\d))")
_RANGE_OR_NUMBER = re.compile(r"(\d+)(?: ?[–~〜-] ?(\d+))?")
_HAN_NUMERALS = "一二三四五六七八九十"
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？।؟\n]")
# Brackets hold a value after these: "x[1]", "my_list[1]", "= [1, 2]" and "in the range [1, 5]".
_BEFORE_A_VALUE = re.compile(
    r"(?:\b[a-z]|_[a-z0-9]+|\b(?:arr|args|argv|array|list)|[=∈] ?"
    r"|\b(?:range|interval|list|array|vector|shape|returns?|between|bereich|intervall) )$",
    re.IGNORECASE,
)
_BETWEEN_WORDS_AND_MARK = ' \t.,;:!?。，！？।*_"”'
_LOOK_BACK = 20


class Citation(NamedTuple):
    start: int
    end: int
    anchor: int  # the offset of the words that it stands for
    chunks: tuple[int, ...]  # counted from 0


def citations_in(text: str, chunk_count: int) -> list[Citation]:
    """Numbers count from 1, unless the text cites a chunk 0. Those too high are dropped."""
    if not _SIGN_OF_A_CITATION.search(text):
        return []
    matches = [match for match in _CITATION.finditer(text) if _is_citation(match)]
    numbers = [_numbers_in(match[match.lastgroup or 0]) for match in matches]
    first = 0 if any(0 in cited for cited in numbers) else 1
    citations: list[Citation] = []
    for match, cited in zip(matches, numbers, strict=True):
        chunks = tuple(number - first for number in cited if number - first < chunk_count)
        anchor = _anchor_of(match, citations[-1] if citations else None)
        citations.append(Citation(match.start(), match.end(), anchor, chunks))
    return citations


def cited_between(citations: list[Citation], text: str, start: int, end: int) -> list[int]:
    """The chunks that a stretch of the text cites, or else the next that its sentence cites."""
    own = [citation for citation in citations if start <= citation.anchor < end]
    if not own and citations:
        stop = _SENTENCE_END.search(text, max(start, end - 1))
        sentence_end = stop.start() if stop else len(text)
        later = [citation for citation in citations if end <= citation.anchor < sentence_end]
        own = [citation for citation in later if citation.anchor == later[0].anchor]
    return list(dict.fromkeys(chunk for citation in own for chunk in citation.chunks))


def without_citations(text: str, citations: list[Citation]) -> str:
    """What is left to look for. Brackets that cite none of the chunks may be content, and stay."""
    pieces = []
    start = 0
    for citation in citations:
        if citation.chunks:
            pieces.append(text[start : citation.start])
            start = citation.end
    return " ".join([*pieces, text[start:]])


def _is_citation(match: re.Match[str]) -> bool:
    if match.lastgroup == "code":
        return False
    if match.lastgroup not in ("bare", "raised"):
        return True
    before = match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    numbers = _numbers_in(match[match.lastgroup])
    # "[0, 1]" is an interval and "items[0]" an index far more often than either is a citation.
    if 0 in numbers and (len(numbers) > 1 or not before.endswith((" ", ".", "。"))):
        return False
    return not _BEFORE_A_VALUE.search(before)


def _numbers_in(listed: str) -> list[int]:
    if listed in _HAN_NUMERALS:
        return [_HAN_NUMERALS.index(listed) + 1]
    ranges = _RANGE_OR_NUMBER.findall(listed)
    return [number for low, high in ranges for number in range(int(low), int(high or low) + 1)]


def _anchor_of(match: re.Match[str], previous: Citation | None) -> int:
    """A mark belongs to the words before it on its line, even if it follows their full stop."""
    if match.lastgroup in ("prose", "ordinal"):
        return match.start()
    before = match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    words = before.rstrip(_BETWEEN_WORDS_AND_MARK + ")]）】")
    words_end = match.start() - len(before) + len(words)
    if previous and words_end <= previous.end:
        return previous.anchor
    return words_end - 1 if words and not words.endswith("\n") else match.start()
