"""Finds the items of a list that is written on one line, which the parser takes for prose."""

import re

from labeling.text.sentences import Span

_NUMBER = re.compile(r"(?<!\S)(?P<number>\d{1,2})(?P<sign>[.)]) (?=[^\d\s])")
_END_OF_A_NUMBER = re.compile(r"[.)] (?<=\d..)")  # This is far quicker to look for.
_FIRST_BULLET = re.compile(r"[:：] ?(?P<mark>[-*•◦▪‣●]) (?!\d)")
_STOPS = (":", "：", ".", ";", "!", "?")
_LOOK_BACK = 4  # characters


def item_starts(text: str, line: Span, number_before: int) -> list[int]:
    """`number_before` is that of the item which the parser found around the line, or else 0."""
    words = text[line.start : line.end]
    numbers = list(_NUMBER.finditer(words)) if _END_OF_A_NUMBER.search(words) else []
    starts = _numbered(numbers, 0) or _numbered(numbers, number_before) or _bulleted(words)
    return [line.start + start for start in starts]


def _numbered(numbers: list[re.Match[str]], number_before: int) -> list[int]:
    if not numbers:
        return []
    items: list[re.Match[str]] = []
    wanted = number_before + 1
    while True:
        later = [
            found
            for found in numbers
            if int(found["number"]) == wanted and (not items or found.start() > items[-1].start())
        ]
        # In "1. Set it to 2. Wait. 2. Go on." the second item is the one after a stop.
        candidates = list(filter(_follows_a_stop, later)) or (later if wanted > 1 else [])
        if not candidates:
            break
        items.append(candidates[0])
        wanted += 1
    # A sentence may end in a number, so it takes three of those in a row to make a list.
    is_plain = all(_follows_a_stop(item) or item["sign"] == ")" for item in items)
    count = len(items) + bool(number_before)
    return [item.start() for item in items] if count >= (2 if is_plain else 3) else []


def _follows_a_stop(number: re.Match[str]) -> bool:
    before = number.string[max(0, number.start() - _LOOK_BACK) : number.start()]
    return number.start() == 0 or before.rstrip().endswith(_STOPS)


def _bulleted(line: str) -> list[int]:
    """A dash is a bullet only after a colon, and so are the dashes that follow such a one."""
    first = _FIRST_BULLET.search(line)
    if first is None:
        return []
    bullet = re.compile(rf"(?<= ){re.escape(first['mark'])} (?!\d)")
    others = [found.start() for found in bullet.finditer(line, first.end())]
    return [first.start("mark"), *others] if others else []
