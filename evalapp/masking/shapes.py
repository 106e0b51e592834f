"""Finds email addresses and card, bank, ID and phone numbers, with no pattern from a lead.

Each has a shape: a regular expression for what it looks like, and a check from `values`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from stdnum.br import cpf
from stdnum.de import idnr
from stdnum.es import dni, nie
from stdnum.fi import hetu
from stdnum.fr import nir
from stdnum.it import codicefiscale
from stdnum.no import fodselsnummer
from stdnum.se import personnummer

from evalapp.masking import values
from evalapp.masking.values import Reader, checked_by


class Occurrence(NamedTuple):
    start: int
    end: int
    kind: str
    value: str  # the same however the value is written, so that it always gets the same code


class Shape(NamedTuple):
    kind: str
    pattern: regex.Pattern[str]
    read: Reader

    def find(self, text: str) -> Iterator[Occurrence]:
        position = 0
        while match := self.pattern.search(text, position):
            position = match.start() + 1
            written = match[0]
            while written:
                if value := self.read(written):
                    position = match.start() + len(written)
                    yield Occurrence(match.start(), position, self.kind, value)
                    break
                # The match may have run on into the next number, such as a card's expiry date.
                last_gap = max(written.rfind(" "), written.rfind("/"), 0)
                written = written[:last_gap].rstrip(" -/(")


# The edges of a number. `\b` would miss those in Chinese and Japanese, which have no spaces, and
# would match a part of `1.2345678`. An `x` may follow, as before a phone's extension.
_START = r"(?<![0-9A-Za-z]|\d[-.])"
_END = r"(?![0-9A-Za-wyz]|[-.]\d)"
# Further groups of digits, as in ` 555-0100` or ` (20) 7946`.
_GROUPS = r"(?:(?:[-./ ]| [-/] | ?\(|\) ?)\d{1,13}){0,7}"
# The number does not follow `ORD-`, `#` or a word such as `invoice`.
_NO_ORDER = (
    r"(?<![A-Z]-|(?<!(?i:contact) ?)#"
    r"|(?i:order|invoice|isbn|part|ticket|tracking)(?i: number| no| id| is)*\W{1,3})"
)
_NO_TABLE = r"(?!(?<=\d )0\d )"  # The number is not in a row of months: 12 01 02 03 04 05.
_WORD_START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # also in `homePhone`
# What may stand between a name and its number, as in `phone number is: `.
_LINK = (
    r"(?:['’]s|[^\w+(]|_|number|num|no|nr|nummer|is|was|ist|lautet|me|us|back|at|on|unter){0,12}?"
)

_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Mn}"
_MAILBOX = rf"(?:[{_LETTER}\d_][{_LETTER}\d_.%+'-]{{0,63}}+|[^\W\d{_LETTER}]{{1,16}}+)"
# A domain is not the `2x.png` of `logo@2x.png`, and ends before a link that follows with no space.
_DOMAIN = rf"(?!\dx\.)(?:[{_LETTER}\d-]{{1,63}}+\.){{1,8}}(?:(?!https?:)[{_LETTER}]){{2,24}}"


def _shape(kind: str, pattern: str, read: Reader) -> Shape:
    return Shape(kind, regex.compile(f"{_START}(?:{pattern}){_END}"), read)


def _after_name(
    kind: str, names: str, pattern: str, read: Reader = values.read_long_number
) -> Shape:
    """A number with no check of its own. It counts only after one of the `names`, as `phone`."""
    name_and_link = f"{_WORD_START}(?i:(?:{names}){_LINK})"
    return Shape(kind, regex.compile(rf"{name_and_link}\K{pattern}{_END}"), read)


EMAIL = Shape("EMAIL", regex.compile(f"{_MAILBOX}@{_DOMAIN}"), str.casefold)
# Where two shapes find the same characters, the earlier shape gives the kind.
NUMBERS = (
    _shape("CARD", r"\d{14,19}|\d{4}([-.]| {1,2})\d{4,6}(?:\1\d{3,5}){1,3}", values.read_card),
    _shape("BANK", r"[A-Za-z]{2}\d\d(?:[ -]?[0-9A-Za-z]){11,30}", values.read_bank_account),
    _shape("ID", r"(?!000)\d{3}-(?!00)\d\d-(?!0000)\d{4}", values.normalize),  # United States
    _shape("ID", r"[A-CEGHJ-PR-TW-Z]{2}( ?)\d\d\1\d\d\1\d\d\1[A-D]", values.normalize),  # Britain
    _shape("ID", r"\d{3}\.\d{3}\.\d{3}-\d\d", checked_by(cpf.is_valid)),
    _shape("ID", r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", values.read_chinese_id),
    _shape("ID", r"\d\d( ?)\d{3}\1\d{3}\1\d{3}", checked_by(idnr.is_valid)),
    _shape("ID", r"\d{8}-?[A-Z]", checked_by(dni.is_valid)),
    _shape("ID", r"[XYZ]-?\d{7}-?[A-Z]", checked_by(nie.is_valid)),
    _shape("ID", r"\d{6}[-+A]\d{3}[\dA-Y]", checked_by(hetu.is_valid)),
    _shape("ID", r"[12](?: ?\d){5}(?: ?[\dAB])(?: ?\d){8}", checked_by(nir.is_valid)),
    _shape("ID", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]", checked_by(codicefiscale.is_valid)),
    _shape("ID", r"\d{6} ?\d{5}", checked_by(fodselsnummer.is_valid)),
    _shape("ID", r"(?:19|20)?\d{6}-\d{4}", checked_by(personnummer.is_valid)),
    _shape("PHONE", rf"(?:\+|00)[1-9]\d{{0,14}}{_GROUPS}", values.read_international_phone),
    _shape(
        "PHONE",
        rf"(?:1[-. ]?)?(?:\([2-9]\d\d\) ?\d{{3}}[-. ]?"
        rf"|(?=\d){_NO_ORDER}[2-9]\d\d([-.])\d{{3}}\1)\d{{4}}",
        values.read_american_phone,
    ),
    _shape(
        "PHONE",
        rf"(?=\d){_NO_ORDER}(?<!\b\d{{2,3}} )(?:1 )?[2-9]\d\d \d{{3}}[ -]\d{{4}}(?! \d{{4}})",
        values.read_spaced_american_phone,
    ),
    _shape(
        "PHONE",
        rf"(?=\(?0){_NO_ORDER}{_NO_TABLE}(?:\(0[1-9]\d{{0,3}}\) ?|0[1-9]\d{{0,3}}(?:[-./ ]| [-/] ))"
        rf"\d{{2,8}}{_GROUPS}",
        values.read_national_phone,
    ),
    _after_name(
        "PHONE",
        r"(?:tele|cell)?phone|tel|telefon|tlf|mobile?|cell|fax|call|dial|whatsapp|handy|ruf"
        r"|téléphone|teléfono|電話(?:番号)?は?|电话|手机号?",
        rf"(?:\(\d{{2,5}}\) ?)?\d{{1,13}}{_GROUPS}",
        values.read_named_phone,
    ),
    _after_name("CARD", r"card|visa|mastercard|amex|kreditkarten?", r"\d{4}(?:[ -]?\d){8,15}"),
    _after_name("BANK", r"account|acct|routing|sort code|konto|blz", r"\d(?:[ -]?\d){5,18}"),
    _after_name(
        "ID",
        r"ssn|ni(?= n)|social security|(?:national|tax(?:payer)?)[ _](?:id|insurance)"
        r"|passport|nhs|sin|bsn|pesel|cpr|cpf|aadhaar"
        r"|steuer-?id|(?:personal)?ausweis|reisepass|person(?=nummer)",
        r"(?:(?i:[A-Z]{1,2}\d[0-9A-Z]{5,9})|\d(?:[-. ]?\d){5,14})",
    ),
)
_ANY_NUMBER = regex.compile(rf"{_START}(?:\(\d{{2,5}}\) ?|[A-Z]{{0,2}})\d{{1,19}}{_GROUPS}{_END}")
_SIX_DIGITS = regex.compile(r"\d(?:\D{0,3}\d){5,}")
_REACH = 100  # characters on either side of the digits, for the rest of a value and its name


def find(text: str) -> Iterator[Occurrence]:
    if "@" in text:
        yield from EMAIL.find(text)
    yield from _find_near_digits(text, NUMBERS)


def find_numbers(text: str, read: Reader) -> Iterator[Occurrence]:
    """Finds the numbers of any shape for which `read` gives a value."""
    return _find_near_digits(text, [Shape("", _ANY_NUMBER, read)])


def _find_near_digits(text: str, shapes: Sequence[Shape]) -> Iterator[Occurrence]:
    """Most of a text is far from any long number, and need not be searched for every shape."""
    stretches: list[list[int]] = []
    for digits in _SIX_DIGITS.finditer(text):
        start, end = max(0, digits.start() - _REACH), digits.end() + _REACH
        if stretches and start <= stretches[-1][1]:
            stretches[-1][1] = end
        else:
            stretches.append([start, end])
    for start, end in stretches:
        for shape in shapes:
            for inner in shape.find(text[start:end]):
                yield inner._replace(start=start + inner.start, end=start + inner.end)
