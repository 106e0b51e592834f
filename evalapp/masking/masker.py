"""Puts a placeholder such as [EMAIL_kqzvtmbd] where a value stood: the same for the same value."""

import hmac
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from evalapp.masking import shapes, values
from evalapp.masking.legible import Legible
from evalapp.masking.patterns import KIND, Pattern

# No digit and no vowel, so that a code is never taken for a number or a word.
_CONSONANTS = "bcdfghjkmnpqstvz"
_SPELLING = str.maketrans("0123456789abcdef", _CONSONANTS)
PLACEHOLDER = re.compile(rf"\[({KIND})_([{_CONSONANTS}]{{8}})\]")

T = TypeVar("T")


class Edit(NamedTuple):
    start: int
    end: int
    kind: str
    code: str

    @property
    def placeholder(self) -> str:
        return f"[{self.kind}_{self.code}]"


class Masked(NamedTuple):
    original: str
    edits: Sequence[Edit]  # in order, and apart

    @property
    def text(self) -> str:
        pieces, done = [], 0
        for edit in self.edits:
            pieces += [self.original[done : edit.start], edit.placeholder]
            done = edit.end
        return "".join(pieces) + self.original[done:]

    def passage(self, start: int, end: int) -> tuple[int, int]:
        """Where a passage of the original now lies. A value that it cut is taken in whole."""
        before = after = 0
        for edit in self.edits:
            if edit.start < end and start < edit.end:
                start, end = min(start, edit.start), max(end, edit.end)
            growth = len(edit.placeholder) - (edit.end - edit.start)
            before += growth * (edit.end <= start)
            after += growth * (edit.end <= end)
        return start + before, end + after


class Masker:
    def __init__(self, key: bytes, patterns: Sequence[Pattern] = ()) -> None:
        self._key, self._patterns = key, patterns
        # One trace repeats its texts in span after span, and popular chunks recur in a batch.
        self._edits = lru_cache(maxsize=2048)(self._find)

    def __reduce__(self) -> tuple[Any, ...]:
        """The cache cannot be pickled, and another process does not need it."""
        return Masker, (self._key, self._patterns)

    def mask(self, value: T, spare: Container[str] = (), beside: object = None) -> T:
        """A text, or all those in some JSON but for `spare`, the words of its own format.

        A number that a text in `beside` gives away is masked too.
        """
        masked = self.together(text for text in texts_in([value, beside]) if text not in spare)
        result: T = with_texts(value, lambda text: text if text in spare else masked[text].text)
        return result

    def together(self, texts: Iterable[str]) -> dict[str, Masked]:
        """A number that one text gives away, as in "call 5550100", is masked in all of them."""
        edits = {text: self._edits(text) for text in texts}
        kinds = {edit.code: edit.kind for found in edits.values() for edit in found}
        numbers = {code: kind for code, kind in kinds.items() if kind != shapes.EMAIL.kind}
        return {
            text: Masked(text, _apart([*found, *self._echoes(text, numbers)]) if numbers else found)
            for text, found in edits.items()
        }

    def _find(self, text: str) -> list[Edit]:
        edits = [Edit(*one.span(), one[1], one[2]) for one in PLACEHOLDER.finditer(text)]
        legible = Legible(text)
        found = [one for pattern in self._patterns for one in pattern.find(legible.text)]
        for start, end, kind, value in (*found, *shapes.find(legible.text)):
            start, end = legible.written_at(start), legible.written_at(end)
            edits.append(Edit(start, end, kind, self._code(value)))
        if legible.text != text:  # a pattern may be meant for the backslash itself
            found = [one for pattern in self._patterns for one in pattern.find(text)]
            edits += [Edit(one.start, one.end, one.kind, self._code(one.value)) for one in found]
        return _apart(edits)

    def _echoes(self, text: str, kinds: dict[str, str]) -> Iterator[Edit]:
        def known_code(written: str) -> str | None:
            if not (number := values.long_number(written)):
                return None
            codes = map(self._code, dict.fromkeys((number, values.without_long_distance(number))))
            return next((code for code in codes if code in kinds), None)

        legible = Legible(text)
        for start, end, _, code in shapes.find_numbers(legible.text, known_code):
            yield Edit(legible.written_at(start), legible.written_at(end), kinds[code], code)

    def _code(self, value: str) -> str:
        signed = hmac.digest(self._key, value.encode(errors="surrogatepass"), "sha256")
        return signed[:4].hex().translate(_SPELLING)


def _apart(edits: Iterable[Edit]) -> list[Edit]:
    """Edits that overlap become one, so that no end of a value is left showing."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if kept and edit.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(edit.end, kept[-1].end))
        else:
            kept.append(edit)
    return kept


def texts_in(value: Any) -> list[str]:
    texts: list[str] = []
    with_texts(value, texts.append)
    return texts


def with_texts(value: Any, change: Callable[[str], object]) -> Any:
    """JSON with each of its texts changed, the keys too."""
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(one, change) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(one, change) for one in value]
    return change(value) if isinstance(value, str) else value
