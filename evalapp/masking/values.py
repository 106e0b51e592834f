"""Checks whether some characters are a card, a phone number or the like.

A `Reader` gives the value in one spelling, however it was written, or None if the check fails.
"""

import re
from collections.abc import Callable

import phonenumbers
from stdnum import iban, luhn
from stdnum.cn import ric

Reader = Callable[[str], str | None]

# Visa, Mastercard and Mir, American Express, Diners Club, JCB, Discover and UnionPay.
_ISSUED_CARD = re.compile(
    r"4\d{15}(\d{3})?|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|6[0245]\d{14,17}"
)
_DATE = re.compile(
    r"\d\d?([-./ ])\d\d?\1(19|20)\d\d\b|(19|20)\d\d([-./])\d\d?\4\d\d?\b"
    r"|\d\d([./])\d\d\5\d\d( |$)|(19|20)\d\d ?[-/] ?(19|20)\d\d$"
)
_AMOUNT = re.compile(r"\+\d{4,}\.\d+$|\+\d{1,3}([. ]\d00)+$")  # a rise, such as `+12 500 000`
_ROUND_AMOUNT = re.compile(r"0 \d\d00$")
_POSSIBLE = phonenumbers.ValidationResult.IS_POSSIBLE
# Countries whose numbers begin with 0 at home. Their rules also accept most other countries'.
_DIAL_ZERO = ("GB", "DE", "FR", "IT", "NL", "SE", "AU", "IN", "JP")


def normalize(written: str) -> str:
    """Only the letters and digits, without the leading zeros that a phone number has at home."""
    return "".join(filter(str.isalnum, written)).upper().lstrip("0")


def checked_by(is_valid: Callable[[str], bool]) -> Reader:
    return lambda written: normalize(written) if is_valid(written) else None


def read_card(written: str) -> str | None:
    digits = normalize(written)
    return digits if _ISSUED_CARD.fullmatch(digits) and luhn.is_valid(digits) else None


def read_bank_account(written: str) -> str | None:
    return normalize(written) if iban.is_valid(written, check_country=False) else None


def read_chinese_id(written: str) -> str | None:
    # Not `ric.is_valid`, which raises KeyError where it knows the province but not the county.
    return written if ric.calc_check_digit(written) == written[-1] else None


def read_long_number(written: str) -> str | None:
    """Accepts any long number but a date, where other words have shown it to be personal."""
    is_long = 6 <= sum(map(str.isdigit, written)) <= 19
    return normalize(written) if is_long and not _DATE.match(written) else None


def read_international_phone(written: str) -> str | None:
    number = _parse_phone(re.sub(r"^00", "+", written), None)
    if number is None or _AMOUNT.match(written):
        return None
    # After a plus sign the right length is enough. After `00` the area code must exist too.
    is_known = phonenumbers.is_valid_number(number)
    is_possible = phonenumbers.is_possible_number_with_reason(number) == _POSSIBLE
    is_phone = is_known or (is_possible and written.startswith("+"))
    return str(number.national_number) if is_phone else None


def read_american_phone(written: str) -> str:
    return without_long_distance(normalize(written))


def read_spaced_american_phone(written: str) -> str | None:
    """Amounts in a table look alike, so this needs a real area code and must not be round."""
    number = _parse_phone(written, "US")
    is_phone = number and phonenumbers.is_valid_number(number) and not _ROUND_AMOUNT.search(written)
    return read_american_phone(written) if is_phone else None


def read_national_phone(written: str) -> str | None:
    if not 8 <= len(normalize(written)) <= 11 or _DATE.match(written):
        return None
    numbers = filter(None, (_parse_phone(written, country) for country in _DIAL_ZERO))
    return normalize(written) if any(map(phonenumbers.is_valid_number, numbers)) else None


def read_named_phone(written: str) -> str | None:
    digits = normalize(written)
    if not 7 <= len(digits) <= 13 or _DATE.match(written):
        return None
    return without_long_distance(digits)


def without_long_distance(digits: str) -> str:
    """Drops the 1 that North Americans dial before an area code."""
    return digits[1:] if len(digits) == 11 and digits[0] == "1" and digits[1] > "1" else digits


def _parse_phone(written: str, country: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(written, country)
    except phonenumbers.NumberParseException:
        return None
