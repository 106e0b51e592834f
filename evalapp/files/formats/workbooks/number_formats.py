"""Applies a cell's number format, so that a number reads as the cell shows it: 15% or $1,299.50.

The separators are the English ones, since a workbook does not store which ones its reader sees.
"""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext

# A format is made of tokens: `"text"`, `[Red]`, a character after `\`, `_` or `*`, or a character.
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_DATE_TOKEN = re.compile(rf"AM/PM|y+|m+|d+|h+|s+|{_TOKEN.pattern}", re.IGNORECASE)
_STRFTIME_BY_CODE = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d"}
_STRFTIME_BY_CODE |= {"ddd": "%a", "dddd": "%A", "hh": "%H", "ss": "%S", "am/pm": "%p"}
_CURRENCY = re.compile(r"\[\$([^\]-]*).*")  # `[$€-407]` shows a euro sign.
_DIGIT_TOKENS = ("0", "#", "?")  # Only `0` shows a zero where the number has no digit.
_UNSUPPORTED = re.compile(r"[/@eEgG]|\[[<>=].*")  # fractions, text, exponents, General, conditions


def format_number(number: float, number_format: str) -> str | None:
    """1299.5 in the format `$#,##0.00` is `$1,299.50`.

    None for a format that leaves the number as it is, or that is not understood here.
    """
    sections = _split_sections(number_format)
    if number < 0 and len(sections) > 1:
        tokens, sign = sections[1], ""
    else:
        tokens, sign = sections[0], "-" if number < 0 else ""
    digit_indexes = [index for index, token in enumerate(tokens) if token in _DIGIT_TOKENS]
    if not digit_indexes or any(map(_UNSUPPORTED.fullmatch, tokens)):
        return None
    start, end = digit_indexes[0], digit_indexes[-1] + 1
    if start > 0 and tokens[start - 1] == ".":  # as in `.00`
        start -= 1
    prefix, pattern, suffix = tokens[:start], tokens[start:end], tokens[end:]
    value = Decimal(repr(abs(number))) * 100 ** tokens.count("%")
    while suffix and suffix[0] == ",":  # `0.0,,` shows millions: each comma stands for a thousand.
        value /= 1000
        suffix.pop(0)
    shown = sign + _literal_text(prefix) + _format_digits(value, pattern) + _literal_text(suffix)
    return shown.strip() or None


def format_date(moment: datetime | time, number_format: str) -> str | None:
    """Applies a format that shows only a part of a moment, such as `h:mm` or `mmm-yy`.

    None for a whole date, which reads more surely as 2024-03-01 than in any local order.
    """
    tokens = _DATE_TOKEN.findall(number_format.partition(";")[0])
    codes = [token.lower() for token in tokens]
    units = {code[0] for code in codes}
    shows_time = "h" in units or "s" in units
    if "y" in units and "d" in units:
        return None
    if shows_time and ("y" in units or "d" in units):
        return None
    pieces = []
    for token, code in zip(tokens, codes, strict=True):
        is_unpadded = len(code) == 1  # `h` is `hh` without a leading zero.
        directive = _STRFTIME_BY_CODE.get(code + code if is_unpadded else code)
        if directive is None:
            pieces.append(_token_text(token))
            continue
        if directive == "%m" and shows_time:  # `mm` stands for both months and minutes.
            directive = "%M"
        elif directive == "%H" and "am/pm" in codes:
            directive = "%I"
        text = moment.strftime(directive)
        pieces.append(text.removeprefix("0") if is_unpadded else text)
    return "".join(pieces)


def _split_sections(number_format: str) -> list[list[str]]:
    """The tokens between semicolons. In `0.0;(0.0)`, the second section is for negative numbers."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal_text(tokens: list[str]) -> str:
    return "".join(map(_token_text, tokens))


def _token_text(token: str) -> str:
    if currency := _CURRENCY.fullmatch(token):
        return currency[1]
    if token[0] in "[_*":  # a colour, or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _format_digits(value: Decimal, pattern: list[str]) -> str:
    """`pattern` runs from the format's first digit to its last, as `#,##0.00` does."""
    point = pattern.index(".") if "." in pattern else len(pattern)
    integer_pattern = pattern[:point]
    decimals = [token for token in pattern[point:] if token in _DIGIT_TOKENS]
    with localcontext(rounding=ROUND_HALF_UP):
        integer, _, fraction = f"{value:.{len(decimals)}f}".partition(".")
    integer = integer.lstrip("0").zfill(integer_pattern.count("0"))
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    if "," in integer_pattern:
        integer = f"{int(integer):,}" if integer else ""
    else:
        integer = _fill_pattern(integer, integer_pattern)
    return f"{integer}.{fraction}" if fraction else integer


def _fill_pattern(digits: str, pattern: list[str]) -> str:
    """Puts the digits into a pattern such as the postcode `00000-0000`, from the right."""
    shown = ""
    for token in reversed(pattern):
        if token in _DIGIT_TOKENS:
            shown = digits[-1:] + shown
            digits = digits[:-1]
        else:
            shown = _token_text(token) + shown
    return digits + shown
