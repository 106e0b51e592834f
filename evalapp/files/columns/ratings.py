"""Reads people's marks for answers, such as pass and fail or 1 to 5, as ratings of 0 to 1."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from evalapp.files.columns.layout import Roles
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import RATING, plain_name
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.values import as_text, number_in
from labeling.errors import InputError

_YES = "yes y true ja wahr oui vrai sí si sim verdadero да истина 是 はい 예"
_NO = "no n false nein falsch non faux não falso нет ложь 否 いいえ 아니오"
_PASS = """pass passed good ok correct right accept accepted approved up 👍 ✓ ✔ ✅ bestanden richtig
    gut réussi bon correcto aprobado correto corretto верно 对 正确 通过 合格 ○"""
_FAIL = """fail failed bad incorrect wrong reject rejected down 👎 ✗ ✘ ❌ nicht_bestanden
    durchgefallen schlecht échec mauvais incorrecto suspenso incorreto errato неверно 错 错误 不通过
    不合格 ×"""
YES, NO, PASS, FAIL = (set(words.split()) for words in (_YES, _NO, _PASS, _FAIL))
_VALUE_BY_WORD = dict.fromkeys(YES | PASS, 1.0) | dict.fromkeys(NO | FAIL, 0.0)
# `4/5`, `4 out of 5`, `4 stars` or `★★★★☆`, once each space has become an underscore.
_OUT_OF_FIVE = re.compile(r"([1-5](?:[.,]\d+)?)_?(?:/_?5|(?:out_)?of_5|stars?)|([★⭐]{1,5})☆*")
# The words around a metric's name in `human_faithfulness` and `faithfulness_label`.
_BY_PEOPLE = re.compile(r"^(human|expert|manual|reviewer)_|_(human|rating|label)$")


class Ratings:
    """Reads the columns that the user has mapped to `rating`.

    A 1 is a pass in one column and the worst of five marks in another. So this first goes through
    all the `entries` of the file, to learn each column's scale.
    """

    def __init__(self, entries: Iterable[Entry], roles: Roles) -> None:
        # By column, its lowest and its highest number, each with the place where it first stands.
        first_places: dict[str, dict[float, str]] = defaultdict(dict)
        for entry in entries:
            if entry.fault or not isinstance(entry.content, dict):
                continue
            for column in roles.layout(entry.content).fields.get(RATING, ()):
                with suppress(ValueError):  # A word such as `pass` needs no scale.
                    number = number_in(entry.content[column], is_cells=True)
                    if number is not None:
                        _keep_if_extreme(first_places[column], number, entry.place)
        self._columns_out_of_five = {
            column for column, places in first_places.items() if _is_out_of_five(column, places)
        }

    def as_human_scores(self, marks: dict[str, Any]) -> list[dict[str, Any]]:
        """One row's marks, by column. Each column counts as one person, under the column's name."""
        ratings = {column: self._rating(column, mark) for column, mark in marks.items()}
        return [
            {"annotator": column, "metric": _rated_metric(column), "value": rating}
            for column, rating in ratings.items()
            if rating is not None
        ]

    def _rating(self, column: str, mark: Any) -> float | None:
        try:
            number = number_in(mark, is_cells=True)
        except ValueError:
            return _rating_in_words(column, as_text(mark))
        return _from_five(number) if number and column in self._columns_out_of_five else number


def _keep_if_extreme(place_by_number: dict[float, str], number: float, place: str) -> None:
    place_by_number.setdefault(number, place)
    for between in sorted(place_by_number)[1:-1]:
        del place_by_number[between]


def typed_word(text: str) -> str:
    # U+FE0F is an invisible character that may follow an emoji such as ✔.
    return "_".join(normalize("NFKC", text).lower().split()).strip(".!\ufe0f")


def mark_out_of_five(word: str) -> float | None:
    match = _OUT_OF_FIVE.fullmatch(word)
    if not match:
        return None
    digits, stars = match.groups()
    return len(stars) if stars else float(digits.replace(",", "."))


def _rating_in_words(column: str, mark: str) -> float:
    word = typed_word(mark)
    if word in _VALUE_BY_WORD:
        return _VALUE_BY_WORD[word]
    if number := mark_out_of_five(word):
        return _from_five(number)
    raise InputError(
        f"`{column}` is {mark[:40]}, but a rating is pass or fail, yes or no, "
        "a mark from 1 to 5, or a number from 0 to 1"
    )


def _from_five(mark: float) -> float:
    """A mark of 1 becomes 0, and a mark of 5 becomes 1."""
    return (mark - 1) / 4


def _is_out_of_five(column: str, place_by_number: dict[float, str]) -> bool:
    """Raises InputError if the numbers fit both scales, or neither."""
    lowest, highest = min(place_by_number), max(place_by_number)
    if lowest == highest == 1:
        raise InputError(
            f"every number in `{column}` is 1, which could be a pass or the worst of five marks. "
            "Write it as pass, or as 1/5."
        )
    if lowest >= 0 and highest <= 1:
        return False
    if lowest >= 1 and highest <= 5:
        return True
    misfit = highest if highest > 5 else lowest
    raise InputError(
        f"{place_by_number[misfit]}: `{column}` is {misfit:g}, "
        f"and runs from {lowest:g} to {highest:g}. "
        "Ratings run from 1 to 5, or from 0 to 1. Scale them, and leave a missing one empty."
    )


def _rated_metric(column: str) -> str:
    """`human_faithfulness` rates faithfulness. Any other column rates the answer as a whole."""
    return metric_named(_BY_PEOPLE.sub("", plain_name(column))) or RATING
