"""Text in a spreadsheet's cell stays text, and nothing of it vanishes without a mark."""

import re

from evalapp.judging.outcomes import Outcome, Returned

MAX_CELL = 32_767
_CUT = " [cut: the row format has the whole text]"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPED = re.compile(r"\\u(00[01][0-9a-f]|fff[ef])")
# In a CSV, a cell that begins so is a formula. The apostrophe is the guard itself.
_GUARDED = (*"=+-@＝＋－＠", "\t", "\r", "'")


def fitted(text: str, room: int = MAX_CELL) -> str:
    if not text.isprintable():  # which is far quicker than the search
        text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    if len(text) <= room // 2 or len(units := text.encode("utf-16-le")) <= 2 * room:
        return text  # Excel counts as UTF-16 does
    return units[: 2 * (room - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def unescaped(cell: str) -> str:
    def restored(found: re.Match[str]) -> str:
        character = chr(int(found[1], 16))
        return character if character != "\0" and _CONTROL.match(character) else found[0]

    return _ESCAPED.sub(restored, cell)


def is_cut(cell: str) -> bool:
    return cell.endswith(_CUT)


def guarded(text: str) -> str:
    return "'" + text if text.startswith(_GUARDED) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_GUARDED) else cell


def as_returned(returned: str, value: float | None) -> float | str | None:
    return {Returned.NAN.value: "NaN", Returned.ERROR.value: "error"}.get(returned, value)


def if_usable(returned: str, value: float | None, outcome: str) -> float | str | None:
    """A number only if it may enter a mean, since someone will average the column."""
    return value if outcome == Outcome.SCORED else f"{as_returned(returned, value)} ({outcome})"
