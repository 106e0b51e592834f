"""Text as a person would read it, so that an escape or a look-alike hides no value."""

import re
import unicodedata
from bisect import bisect_right

# JSON inside JSON doubles its backslashes, and Markdown puts one before a sign.
# A URL spells `@`, `+` and a space with `%`, and HTML may spell `@` with `&`.
_ESCAPE = re.compile(
    r"\\{1,8}(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt]|(?P<sign>[-_.+@]))|%(40|2[0Bb])"
    r"|(?P<at>&#0?64;|&#x40;)",
)
_LOOK_ALIKES = {
    **{code: str(unicodedata.decimal(chr(code))) for code in range(2**17) if chr(code).isdecimal()},
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"),
}


class Legible:
    def __init__(self, written: str) -> None:
        self._places, self._shifts = [0], [0]
        text = _ESCAPE.sub(self._unescape, written)
        self.text = text if text.isascii() else text.translate(_LOOK_ALIKES)

    def _unescape(self, escape: re.Match[str]) -> str:
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        self._places.append(escape.end() - self._shifts[-1])
        if escape.lastgroup:
            return escape["sign"] or "@"
        return chr(int(escape[escape.lastindex], 16)) if escape.lastindex else "\n"

    def written_at(self, offset: int) -> int:
        """Where an offset into `text` lies in the text as it was written."""
        return offset + self._shifts[bisect_right(self._places, offset) - 1]
