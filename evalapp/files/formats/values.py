"""One value of a file as a number or as text, however it was spelled."""

import json
import re
from typing import Any
from unicodedata import normalize

from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.jsonl import Number
from labeling.errors import InputError

_NO_SCORE: tuple[str, ...] = ("", "nan", "n/a", "#n/a", "na", "<na>", "none", "null", "-", "–", "—")
_NO_SCORE += ("#div/0!", "#value!", "#num!", "#ref!")  # in a workbook these read as empty
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)", re.IGNORECASE)
_PRINTED = re.compile(
    r"\[([^][]{1,50})\]|(?:np\.float\d+\(|MetricResult\(value=)([^,)]{1,50}).*", re.DOTALL
)


def number_in(value: Any, is_cells: bool) -> float | None:
    """None for a NaN. Raises ValueError for anything that is no number."""
    while isinstance(value, str) and (printed := _PRINTED.fullmatch(value.strip())):
        value = printed[1] or printed[2]
    if isinstance(value, list) and len(value) == 1:  # Ragas's result["faithfulness"] for one row
        (value,) = value
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        return value
    if isinstance(value, str) and value.strip().lower() in _NO_SCORE:
        return None
    is_short = isinstance(value, str) and len(value) < 50
    found = is_short and _NUMBER.fullmatch(normalize("NFKC", value).strip().replace("−", "-"))
    # Only a spreadsheet writes 0,5 and 50%.
    if not found or (not is_cells and (found[2] or "," in found[1])):
        raise ValueError(value)
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1)


def score_in(column: str, value: Any, is_cells: bool) -> float | None:
    try:
        number = int(value) if isinstance(value, bool) else number_in(value, is_cells)
        if number is not None and not -1 - 1e-6 <= number <= 1 + 1e-6:
            raise ValueError(value)
    except ValueError as error:
        raise InputError(
            f"`{column}` is {as_text(value)[:40]}, but a score is a number such as 0.5. "
            "Scale scores to 0..1, or read the column as a tag"
        ) from error
    return number


def as_text(value: Any, separator: str = ", ") -> str:
    if is_plain_list(value):
        return separator.join(as_text(one) for one in value if not is_blank(one))
    return str(value) if isinstance(value, str | Number) else json.dumps(value, ensure_ascii=False)


def is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(one, list | dict) for one in value)


def is_count(value: Any) -> bool:
    return isinstance(value, str | int | float) and str(value).strip().removesuffix(".0").isdigit()
