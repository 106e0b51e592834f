"""One claim for each sentence, whatever the text's structure.

These are the local judge's claims. Its pins name this method, so a change here would give one pin
two kinds of score. What annotators start from is drafted in drafting.py.
"""

import re
from typing import NamedTuple

from labeling.text.markup import CITATIONS, LIST_MARKER, is_citation
from labeling.text.sentences import CODE_BLOCK, HEADING, Span, sentence_spans

_TABLE_RULE = re.compile(r"\s*\|[ :|-]*-[ :|-]*(?:\r?\n|$)")
# Some models' templates supply the opening tag, so that the answer has only the closing one.
_REASONING = re.compile(
    r"\s*<(think|thinking|thought|reasoning|scratchpad)>.*?</\1>|(?:(?!<think>).)*?</think>",
    re.DOTALL | re.IGNORECASE,
)
_ANSWER_TAG = re.compile(r"</?(?:final_)?answer>", re.IGNORECASE)
_CODE_SPAN = r"(?P<ticks>`{1,3})(?P<code>[^`]+)(?P=ticks)"
_LINK = r"!?\[(?P<label>[^\[\]]+)\]\([^()\s]+\)"
_PYTHON_NAME = r"(?P<name>(?<!\w)__[a-z][a-z0-9_]*__(?!\w)|\*args\b|\*\*kw(?:args)?\b(?!\*))"
_EMPHASIS = r"(?<![\w*])(?P<mark>[*_]{1,2})(?P<stressed>[^\s*_][^*_]*?)(?<=\S)(?P=mark)(?![\w*])"
# Bold text may begin in one sentence and end in another.
_LONE_MARK = r"(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)|`+"
_INLINE = re.compile("|".join([_CODE_SPAN, _PYTHON_NAME, f" ?{_LINK}", CITATIONS, _EMPHASIS]))
_STARRED = re.compile("|".join([_CODE_SPAN, _PYTHON_NAME, _LONE_MARK]))
_EDGES = re.compile(rf"^{LIST_MARKER}|^\| *| *\|$")


class SentenceClaim(NamedTuple):
    text: str
    start: int
    end: int


def sentence_claims(text: str) -> list[SentenceClaim]:
    """One claim per sentence, without Markdown, citation marks, headings or a model's reasoning."""
    skipped = _reasoning_length(text)
    spans = [Span(skipped + start, skipped + end) for start, end in sentence_spans(text[skipped:])]
    claims = [SentenceClaim(_claim_text(text[start:end]), start, end) for start, end in spans]
    claims = [claim for claim in claims if any(map(str.isalnum, claim.text))]
    return [claim for claim in claims if not _is_layout(text, claim)] or claims


def _reasoning_length(text: str) -> int:
    """The length of a model's reasoning before its answer, or 0 if no answer follows it."""
    reasoning = _REASONING.match(text) if "</" in text else None
    return reasoning.end() if reasoning and text[reasoning.end() :].strip() else 0


def _claim_text(sentence: str) -> str:
    if CODE_BLOCK.fullmatch(sentence):
        return "\n".join(sentence.splitlines()[1:-1]).strip()
    return _strip_markup(_ANSWER_TAG.sub("", sentence))


def _is_layout(text: str, claim: SentenceClaim) -> bool:
    """A heading, or the header of a table."""
    is_header = text[claim.start] == "|" and _TABLE_RULE.match(text, claim.end)
    return bool(is_header or HEADING.fullmatch(text[claim.start : claim.end]))


def _strip_markup(sentence: str) -> str:
    sentence = " ".join(sentence.split())
    sentence = _STARRED.sub(_drop_lone_mark, _EDGES.sub("", sentence))
    return _INLINE.sub(_text_to_keep, sentence).strip()


def _drop_lone_mark(match: re.Match[str]) -> str:
    return match[0] if match["code"] or match["name"] else ""


def _text_to_keep(match: re.Match[str]) -> str:
    if match["citations"]:
        return "" if is_citation(match) else match[0]
    if match["label"]:
        space = " " if match[0].startswith(" ") else ""
        return space + _INLINE.sub(_text_to_keep, match["label"])
    if match["stressed"]:
        return _INLINE.sub(_text_to_keep, match["stressed"])
    return match["code"] or match["name"]
