"""A number as a spreadsheet's cell shows it: 15%, $1,299.50 or 02134.

The separators are the English ones, since a workbook does not store which its reader sees.
"""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_DATE_TOKEN = re.compile(rf"AM/PM|y+|m+|d+|h+|s+|{_TOKEN.pattern}", re.IGNORECASE)
_DIRECTIVES = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d"}
_DIRECTIVES |= {"ddd": "%a", "dddd": "%A", "hh": "%H", "ss": "%S", "am/pm": "%p"}
_CURRENCY = re.compile(r"\[\$([^\]-]*).*")
_DIGITS = ("0", "#", "?")
_UNSUPPORTED = re.compile(r"[/@eEgG]|\[[<>=].*")  # fractions, text, exponents, General, conditions


def formatted(number: float, number_format: str) -> str | None:
    """None for a format that leaves the number as it is, or that is not understood here."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    has_own_negative = number < 0 and len(sections) > 1
    tokens = sections[1] if has_own_negative else sections[0]
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places or any(map(_UNSUPPORTED.fullmatch, tokens)):
        return None
    before, pattern, after = (
        tokens[: places[0]],
        tokens[places[0] : places[-1] + 1],
        tokens[places[-1] + 1 :],
    )
    if before[-1:] == ["."]:
        pattern.insert(0, before.pop())
    value = Decimal(repr(abs(number))) * 100 ** tokens.count("%")
    while after[:1] == [","]:  # each one stands for a thousand
        value, after = value / 1000, after[1:]
    sign = "-" if number < 0 and not has_own_negative else ""
    return (sign + _literal(before) + _digits(value, pattern) + _literal(after)).strip() or None


def formatted_date(moment: datetime | time, number_format: str) -> str | None:
    """Of a format that shows only a part, such as 7:30 or Mar-24.

    None for a whole date, which reads more surely as 2024-03-01 than in any local order.
    """
    tokens = _DATE_TOKEN.findall(number_format.partition(";")[0])
    codes = [token.lower() for token in tokens]
    units = [code[0] for code in codes if code[0] in "ymdhs"]
    if {"y", "d"} <= set(units):
        return None
    is_a_time = "h" in units or "s" in units
    if is_a_time and ("y" in units or "d" in units):
        return None
    shown = []
    for token, code in zip(tokens, codes, strict=True):
        directive = _DIRECTIVES.get(code[0] * 2 if len(code) == 1 else code)
        if directive == "%m" and is_a_time:
            directive = "%M"
        elif directive == "%H" and "am/pm" in codes:
            directive = "%I"
        text = moment.strftime(directive) if directive else _shown(token)
        shown.append(text.removeprefix("0") if directive and len(code) == 1 else text)
    return "".join(shown)


def _literal(tokens: list[str]) -> str:
    return "".join(map(_shown, tokens))


def _shown(token: str) -> str:
    if currency := _CURRENCY.fullmatch(token):
        return currency[1]
    if token[0] in "[_*":  # a colour, or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _digits(value: Decimal, pattern: list[str]) -> str:
    point = pattern.index(".") if "." in pattern else len(pattern)
    whole_pattern, decimals = (
        pattern[:point],
        [token for token in pattern[point:] if token in _DIGITS],
    )
    with localcontext(rounding=ROUND_HALF_UP):
        whole, _, fraction = f"{value:.{len(decimals)}f}".partition(".")
    whole = whole.lstrip("0").zfill(whole_pattern.count("0"))
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    if "," in whole_pattern:
        whole = f"{int(whole):,}" if whole else ""
    else:
        whole = _filled_in(whole, whole_pattern)
    return f"{whole}.{fraction}" if fraction else whole


def _filled_in(digits: str, pattern: list[str]) -> str:
    """From the right, as in the postcode 00000-0000."""
    shown = ""
    for token in reversed(pattern):
        if token in _DIGITS:
            digits, shown = digits[:-1], digits[-1:] + shown
        else:
            shown = _shown(token) + shown
    return digits + shown
