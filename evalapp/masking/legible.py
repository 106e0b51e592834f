"""Undoes escapes and look-alike characters, so that `ann%40example.com` is found as an address."""

import re
from bisect import bisect_right

# JSON inside JSON doubles its backslashes, and Markdown puts one before a sign.
# A URL spells `@`, `+` and a space with `%`, and HTML may spell `@` with `&`.
_ESCAPE = re.compile(
    r"\\{1,8}(?:u(?P<unicode>[0-9a-fA-F]{4})|x(?P<byte>[0-9a-fA-F]{2})|[nrt]|(?P<sign>[-_.+@]))"
    r"|%(?P<url>40|2[0Bb])|(?P<html_at>&#0?64;|&#x40;)"
)
# Tables for `str.translate`. Each puts one character for one, so that no offset moves.
_DIGITS = {code: str(int(chr(code))) for code in range(2**17) if chr(code).isdecimal()}
_FULL_WIDTH_ASCII = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " ")
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-")
_LOOK_ALIKES = _DIGITS | _FULL_WIDTH_ASCII | _SPACES | _DASHES


class Legible:
    """A text as a person would read it, in `text`, with the way back to offsets as written."""

    def __init__(self, written: str) -> None:
        # For each escape: where it ends in `text`, and how much shorter `text` is up to there.
        self._escape_ends, self._shifts = [0], [0]
        text = _ESCAPE.sub(self._unescape, written)
        self.text = text if text.isascii() else text.translate(_LOOK_ALIKES)

    def _unescape(self, escape: re.Match[str]) -> str:
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        self._escape_ends.append(escape.end() - self._shifts[-1])
        if hex_code := escape["unicode"] or escape["byte"] or escape["url"]:
            return chr(int(hex_code, 16))
        if escape["html_at"]:
            return "@"
        return escape["sign"] or "\n"  # An escaped tab or return parts words as a line break does.

    def written_at(self, offset: int) -> int:
        """Where an offset into `text` lies in the text as it was written."""
        return offset + self._shifts[bisect_right(self._escape_ends, offset) - 1]
