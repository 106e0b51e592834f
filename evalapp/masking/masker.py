"""Replaces each personal value in a text with a placeholder such as [EMAIL_kqzvtmbd].

A placeholder is the value's kind and a code. The code is a keyed hash, so the same value gets the
same placeholder in every text, and nobody without the key can tell which value it was.
"""

import hmac
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from evalapp.masking import shapes, values
from evalapp.masking.legible import Legible
from evalapp.masking.patterns import KIND, Pattern

# A code has no digit and no vowel, so that it is never taken for a number or a word.
_CONSONANTS = "bcdfghjkmnpqstvz"
_HEX_TO_CONSONANTS = str.maketrans("0123456789abcdef", _CONSONANTS)
PLACEHOLDER = re.compile(rf"\[({KIND})_([{_CONSONANTS}]{{8}})\]")

Json = TypeVar("Json")


class Edit(NamedTuple):
    """A stretch of the original text, and the placeholder that replaces it."""

    start: int
    end: int
    kind: str
    code: str

    @property
    def placeholder(self) -> str:
        return f"[{self.kind}_{self.code}]"


class Masked(NamedTuple):
    original: str
    edits: Sequence[Edit]  # in order, and not overlapping

    @property
    def text(self) -> str:
        pieces = []
        position = 0
        for edit in self.edits:
            pieces += [self.original[position : edit.start], edit.placeholder]
            position = edit.end
        return "".join(pieces) + self.original[position:]

    def locate_passage(self, start: int, end: int) -> tuple[int, int]:
        """Where a passage of `original` lies in `text`, widened to take in a value that it cuts."""
        start_shift = end_shift = 0
        for edit in self.edits:
            if edit.start < end and start < edit.end:
                start, end = min(start, edit.start), max(end, edit.end)
            growth = len(edit.placeholder) - (edit.end - edit.start)
            if edit.end <= start:
                start_shift += growth
            if edit.end <= end:
                end_shift += growth
        return start + start_shift, end + end_shift


class Masker:
    def __init__(self, key: bytes, patterns: Sequence[Pattern] = ()) -> None:
        self._key = key
        self._patterns = patterns
        # One trace repeats its texts in span after span, and popular chunks recur in a batch.
        self._cached_edits = lru_cache(maxsize=2048)(self._find_edits)

    def __reduce__(self) -> tuple[Any, ...]:
        """The cache cannot be pickled, and another process does not need it."""
        return Masker, (self._key, self._patterns)

    def mask(self, value: Json, spare: Container[str] = (), beside: object = None) -> Json:
        """Masks a text, or every text and key in some JSON, except the texts in `spare`.

        The texts in `beside` are only read, for the numbers that they show to be personal.
        """
        texts: list[str] = []
        map_texts([value, beside], texts.append)
        masked = self.mask_together(text for text in texts if text not in spare)
        result: Json = map_texts(value, lambda text: text if text in spare else masked[text].text)
        return result

    def mask_together(self, texts: Iterable[str]) -> dict[str, Masked]:
        """A number that one text gives away, as in "call 5550100", is masked in all of them."""
        edits_by_text = {text: self._cached_edits(text) for text in texts}
        kinds = {edit.code: edit.kind for edits in edits_by_text.values() for edit in edits}
        number_kinds = {code: kind for code, kind in kinds.items() if kind != shapes.EMAIL.kind}
        masked = {}
        for text, edits in edits_by_text.items():
            if number_kinds:
                edits = _merge_overlaps([*edits, *self._find_known_numbers(text, number_kinds)])
            masked[text] = Masked(text, edits)
        return masked

    def _find_edits(self, text: str) -> list[Edit]:
        # A placeholder that is already there replaces itself, so masking twice changes nothing.
        edits = [
            Edit(match.start(), match.end(), kind=match[1], code=match[2])
            for match in PLACEHOLDER.finditer(text)
        ]
        legible = Legible(text)
        occurrences = [*self._find_patterns(legible.text), *shapes.find(legible.text)]
        for start, end, kind, value in occurrences:
            start, end = legible.written_at(start), legible.written_at(end)
            edits.append(Edit(start, end, kind, self._code(value)))
        if legible.text != text:  # A lead's pattern may be meant for the escape as it is written.
            for start, end, kind, value in self._find_patterns(text):
                edits.append(Edit(start, end, kind, self._code(value)))
        return _merge_overlaps(edits)

    def _find_patterns(self, text: str) -> Iterator[shapes.Occurrence]:
        for pattern in self._patterns:
            yield from pattern.find(text)

    def _find_known_numbers(self, text: str, kind_by_code: dict[str, str]) -> Iterator[Edit]:
        """Finds the numbers that have one of these codes, however they are written here."""

        def known_code(written: str) -> str | None:
            number = values.read_long_number(written)
            if not number:
                return None
            for spelling in dict.fromkeys([number, values.without_long_distance(number)]):
                code = self._code(spelling)
                if code in kind_by_code:
                    return code
            return None

        legible = Legible(text)
        for start, end, _, code in shapes.find_numbers(legible.text, known_code):
            yield Edit(legible.written_at(start), legible.written_at(end), kind_by_code[code], code)

    def _code(self, value: str) -> str:
        signed = hmac.digest(self._key, value.encode(errors="surrogatepass"), "sha256")
        return signed[:4].hex().translate(_HEX_TO_CONSONANTS)


def _merge_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    """Edits that overlap become one, so that no end of a value is left showing."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if kept and edit.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(edit.end, kept[-1].end))
        else:
            kept.append(edit)
    return kept


def map_texts(value: Any, change: Callable[[str], object]) -> Any:
    """A copy of some JSON in which `change` has been applied to each text, the keys too."""
    if isinstance(value, dict):
        return {map_texts(key, change): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
