"""People's marks for whole answers, such as pass and fail or 1 to 5, as ratings from 0 to 1."""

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

_PASS = """pass passed yes y true good ok correct right accept accepted approved up 👍 ✓ ✔ ✅ ja
    bestanden richtig gut wahr oui vrai réussi bon sí si sim verdadero correcto aprobado correto
    corretto да верно истина 是 对 正确 通过 合格 はい ○ 예"""
_FAIL = """fail failed no n false bad incorrect wrong reject rejected down 👎 ✗ ✘ ❌ nein falsch
    nicht_bestanden durchgefallen schlecht non faux échec mauvais não falso incorrecto suspenso
    incorreto errato нет неверно ложь 否 错 错误 不通过 不合格 いいえ × 아니오"""
_VALUE_BY_WORD = dict.fromkeys(_PASS.split(), 1.0) | dict.fromkeys(_FAIL.split(), 0.0)
_OUT_OF_FIVE = re.compile(r"([1-5](?:[.,]\d+)?)_?(?:/_?5|(?:out_)?of_5|stars?)|([★⭐]{1,5})☆*")
_BY_PEOPLE = re.compile(r"^(human|expert|manual|reviewer)_|_(human|rating|label)$")


class Ratings:
    """A 1 is a pass in one column and the worst mark in another, so `learn` comes first."""

    def __init__(self) -> None:
        self._out_of_five: set[str] = set()

    def learn(self, entries: Iterable[Entry], roles: Roles) -> None:
        numbers: dict[str, dict[float, str]] = defaultdict(dict)  # each with its first place
        for entry in entries:
            if entry.fault or not isinstance(entry.given, dict):
                continue
            for column in roles.layout(entry.given).fields.get(RATING, ()):
                with suppress(ValueError):  # a word, which needs no scale
                    if (number := number_in(entry.given[column], is_cells=True)) is not None:
                        numbers[column].setdefault(number, entry.place)
        self._out_of_five = {name for name in numbers if _is_out_of_five(name, numbers[name])}

    def of(self, marks: dict[str, Any]) -> list[dict[str, Any]]:
        """A row's `human_scores`. Each column counts as one person, under the column's name."""
        values = {column: self._value(column, mark) for column, mark in marks.items()}
        return [
            {"annotator": column, "metric": _metric_of(column), "value": value}
            for column, value in values.items()
            if value is not None
        ]

    def _value(self, column: str, mark: Any) -> float | None:
        with suppress(ValueError):
            number = number_in(mark, is_cells=True)
            return _scaled(number) if number and column in self._out_of_five else number
        word = "_".join(normalize("NFKC", as_text(mark)).lower().split()).strip(".!\ufe0f")
        if word in _VALUE_BY_WORD:
            return _VALUE_BY_WORD[word]
        if match := _OUT_OF_FIVE.fullmatch(word):
            stars = len(match[2]) if match[2] else float(match[1].replace(",", "."))
            return _scaled(stars)
        raise InputError(
            f"`{column}` is {as_text(mark)[:40]}, but a rating is pass or fail, yes or no, "
            "a mark from 1 to 5, or a number from 0 to 1"
        )


def _scaled(mark: float) -> float:
    return (mark - 1) / 4


def _is_out_of_five(column: str, places: dict[float, str]) -> bool:
    lowest, highest = min(places), max(places)
    if lowest == highest == 1:
        raise InputError(
            f"every number in `{column}` is 1, which could be a pass or the worst of five marks. "
            "Write it as pass, or as 1/5."
        )
    if lowest >= 0 and highest <= 1:
        return False
    if lowest >= 1 and highest <= 5:
        return True
    odd = highest if highest > 5 else lowest
    raise InputError(
        f"{places[odd]}: `{column}` is {odd:g}, and runs from {lowest:g} to {highest:g}. "
        "Ratings run from 1 to 5, or from 0 to 1. Scale them, and leave a missing one empty."
    )


def _metric_of(column: str) -> str:
    """`human_faithfulness` rates faithfulness. Any other column rates the answer as a whole."""
    return metric_named(_BY_PEOPLE.sub("", plain_name(column))) or RATING
