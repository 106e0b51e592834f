"""Reads one value of a file as a number, a score or a text, however the file spells it."""

import json
import re
from typing import Any
from unicodedata import normalize

from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.json_values import SpelledFloat
from labeling.errors import InputError

LIST_OR_DICT = (list, dict)  # `isinstance` is quicker with this than with `list | dict`.
ROUNDING_ERROR = 1e-6  # A sum of floats can come out a hair over 1.
_MAX_NUMBER_LENGTH = 49  # characters
_MISSING_WORDS = {"", "nan", "n/a", "#n/a", "na", "<na>", "none", "null", "-", "–", "—"}
# A CSV has these spreadsheet errors as text. In a workbook they are read as empty cells.
_MISSING_WORDS |= {"#div/0!", "#value!", "#num!", "#ref!"}
# `0.5`, `0,5`, `5e-1` or `50 %`.
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)", re.IGNORECASE)
# `[0.5]`, `np.float64(0.5)` or `MetricResult(value=0.5, reason=…)`.
_WRAPPED_NUMBER = re.compile(
    r"\[([^][]{1,50})\]|(?:np\.float\d+\(|MetricResult\(value=)([^,)]{1,50}).*", re.DOTALL
)


def number_in(value: Any, is_cells: bool) -> float | None:
    """None for a missing value such as `NaN`. Raises ValueError for a value that is no number."""
    while isinstance(value, str) and (wrapped := _WRAPPED_NUMBER.fullmatch(value.strip())):
        value = wrapped[1] or wrapped[2]
    if isinstance(value, list) and len(value) == 1:  # Ragas's result["faithfulness"] for one row
        value = value[0]
    if isinstance(value, str):
        return _parse_number(value, is_cells)
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        return value
    raise ValueError(value)


def _parse_number(text: str, is_cells: bool) -> float | None:
    if text.strip().lower() in _MISSING_WORDS:
        return None
    if len(text) > _MAX_NUMBER_LENGTH:
        raise ValueError(text)
    match = _NUMBER.fullmatch(normalize("NFKC", text).strip().replace("−", "-"))
    if not match:
        raise ValueError(text)
    digits, percent_sign = match.groups()
    if not is_cells and (percent_sign or "," in digits):  # Only a spreadsheet writes 0,5 and 50%.
        raise ValueError(text)
    number = float(digits.replace(",", "."))
    return number / 100 if percent_sign else number


def is_on_scale(score: float) -> bool:
    """Scores run from 0 to 1, but a cosine can be as low as -1."""
    return -1 - ROUNDING_ERROR <= score <= 1 + ROUNDING_ERROR


def score_in(column: str, value: Any, is_cells: bool) -> float | None:
    """Like `number_in`, but `true` counts as 1, and a value that is no score is the row's fault."""
    try:
        number = int(value) if isinstance(value, bool) else number_in(value, is_cells)
        if number is not None and not is_on_scale(number):
            raise ValueError(value)
    except ValueError as error:
        raise InputError(
            f"`{column}` is {as_text(value)[:40]}, but a score is a number such as 0.5. "
            "Scale scores to 0..1, or read the column as a tag"
        ) from error
    return number


def as_text(value: Any, separator: str = ", ") -> str:
    """`["a", "b"]` becomes `a, b`. A text stays as it is, and anything else becomes JSON."""
    if isinstance(value, (str, SpelledFloat)):
        return str(value)
    if is_plain_list(value):
        return separator.join(as_text(item) for item in value if not is_blank(item))
    return json.dumps(value, ensure_ascii=False)


def is_plain_list(value: Any) -> bool:
    """Whether the value is a list with no list or object in it."""
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def is_count(value: Any) -> bool:
    """Whether the value is a whole number such as `5`, `"5"` or `5.0`."""
    return isinstance(value, (str, int, float)) and str(value).strip().removesuffix(".0").isdigit()
