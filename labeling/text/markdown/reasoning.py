"""Finds what a model thought aloud, between tags such as <think> and </think>."""

import re

_TAG = re.compile(
    r"(?<!`)<(?P<closes>/?)(?P<name>think|thinking|thought|reasoning|scratchpad)>(?!`)"
    r"|(?P<fence>^[ \t]*+```)",
    re.IGNORECASE | re.MULTILINE,
)


def reasoning_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each block, with its tags. Tags inside a code block are code."""
    if "</" not in text:
        return []
    spans: list[tuple[int, int]] = []
    opening: re.Match[str] | None = None
    is_in_code = False
    is_first_tag = True
    for tag in _TAG.finditer(text):
        if opening:
            if tag["closes"] and tag["name"].lower() == opening["name"].lower():
                spans.append((opening.start(), tag.end()))
                opening = None
        elif tag["fence"]:
            is_in_code = not is_in_code
        elif not is_in_code:
            if not tag["closes"] and _starts_a_line(text, tag.start()):
                opening = tag
            elif is_first_tag and tag[0].lower() == "</think>":
                # Some models' templates supply the opening tag, so the answer lacks it.
                spans.append((0, tag.end()))
            is_first_tag = False
    return spans


def _starts_a_line(text: str, offset: int) -> bool:
    while offset and text[offset - 1] in " \t":
        offset -= 1
    return offset == 0 or text[offset - 1] in "\r\n>"
