"""Prepares a text or a score for a spreadsheet's cell, and reads such a text back.

A cell cannot hold control characters or more than 32,767 characters, and a spreadsheet runs a text
that begins like a formula. Each change that is made here for those reasons leaves a visible mark.
"""

import re

from evalapp.judging.outcomes import Outcome, Returned

MAX_CELL = 32_767  # Excel's limit, which it counts in UTF-16 units
_CUT_MARK = " [cut: the row format has the whole text]"
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_BYTES = bytes(code for code in range(128) if _CONTROL_CHARACTER.match(chr(code)))
_ESCAPED_CHARACTER = re.compile(r"\\u(00[01][0-9a-f]|fff[ef])")
# In a CSV, a cell that begins with one of these signs is a formula. An apostrophe in front guards
# against that, so a text that begins with an apostrophe of its own needs the guard too.
_STARTS_TO_GUARD = ("=", "+", "-", "@", "＝", "＋", "－", "＠", "\t", "\r", "'")


def fit_to_cell(text: str, room: int = MAX_CELL) -> str:
    r"""Writes each control character as an escape such as `\u001b`, and cuts a long text."""
    if _has_control_character(text):
        text = _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    if len(text) <= room // 2:  # No character takes more than two UTF-16 units.
        return text
    utf_16 = text.encode("utf-16-le")  # two bytes for each unit
    if len(utf_16) <= 2 * room:
        return text
    return utf_16[: 2 * (room - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK


def _has_control_character(text: str) -> bool:
    """Deleting bytes from a long text is several times quicker than searching it by a pattern."""
    utf_8 = text.encode("utf-8", "surrogatepass")
    has_control_byte = len(utf_8.translate(None, _CONTROL_BYTES)) < len(utf_8)
    return has_control_byte or "\ufffe" in text or "\uffff" in text


def unescape_controls(cell: str) -> str:
    """Turns the escapes back into control characters, except a NUL, which cannot be stored."""

    def unescape(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16))
        if character != "\0" and _CONTROL_CHARACTER.match(character):
            return character
        return escape[0]

    return _ESCAPED_CHARACTER.sub(unescape, cell)


def is_cut(cell: str) -> bool:
    return cell.endswith(_CUT_MARK)


def with_formula_guard(text: str) -> str:
    """`=1+1` becomes `'=1+1`, which a spreadsheet shows as text."""
    return "'" + text if text.startswith(_STARTS_TO_GUARD) else text


def without_formula_guard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_STARTS_TO_GUARD) else cell


def as_returned(returned: str, value: float | None) -> float | str | None:
    """What the metric returned: its number, `NaN` or `error`."""
    return {Returned.NAN.value: "NaN", Returned.ERROR.value: "error"}.get(returned, value)


def if_usable(
    returned: str, value: float | None, outcome: str, lack: str = ""
) -> float | str | None:
    """The score as a number if it may enter a mean, and otherwise as text: `NaN (no_claims)`.

    Someone will average the column, and a spreadsheet leaves text out of an average.
    `lack` says what the row was missing, as in "no reference".
    """
    if outcome == Outcome.SCORED:
        return value
    text = f"{as_returned(returned, value)} ({outcome})"
    return f"{text}: {lack}" if lack else text
