"""Splits text into words, for the figures that count how many of them two texts share."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_UNSPACED_CHARACTER = re.compile(rf"[{_UNSPACED}]")


class _Spacing(dict[int, str]):
    """A table for `str.translate` that leaves only words, with spaces between. It fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _UNSPACED_CHARACTER.match(character):
            self[code] = f" {character} "
        elif _WORD.match(character) or unicodedata.category(character).startswith("M"):
            self[code] = character
        else:
            self[code] = " "
        return self[code]


_SPACING = _Spacing()
# For ASCII, this table does the work of `_fold_case` and `_WORD`, and much more quickly.
_ASCII_SPACING = bytes(
    ord(character.lower() if character.isascii() and _WORD.match(character) else " ")
    for character in map(chr, range(256))
)


def words(text: str) -> frozenset[str]:
    """A combining mark ends a word here. Stored scores and aligned claims depend on that."""
    if text.isascii():
        return frozenset(text.encode().translate(_ASCII_SPACING).decode().split())
    return frozenset(_WORD.findall(_fold_case(text)))


def words_with_marks(text: str) -> frozenset[str]:
    """Combining marks, such as Hindi's vowel signs, stay in their word."""
    return frozenset(_fold_case(text).translate(_SPACING).split())


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def _fold_case(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
