"""Matches the name typed for a labelling sheet with the annotators that the dataset knows.

One person under two names would count as two people who always agree.
"""

import re
from difflib import SequenceMatcher
from unicodedata import category, normalize

from django.db.models import QuerySet
from pydantic import TypeAdapter, ValidationError

from evalapp.files.models import Receipt
from labeling.annotation.models import Label, Source
from labeling.datasets.models import Dataset
from labeling.errors import InputError, explain
from labeling.text.storable import FilledName

_ACCENTS = re.compile("[\u0300-\u036f]")  # In other scripts, a mark makes another letter.
_MIN_LIKENESS = 0.8  # This allows one typo in a name of five letters.


def annotator_of(dataset: Dataset, typed: str, fingerprint: str) -> tuple[str, list[str]]:
    """The name as the dataset already spells it, and the warnings about it."""
    try:
        name = " ".join(TypeAdapter(FilledName).validate_python(typed).split())
    except ValidationError as error:
        raise InputError(f"The annotator's name will not do: {explain(error)}.") from error
    known = _known_names(dataset)
    if name in known:
        return name, []
    for other in known:
        if is_same_name(name, other):
            return other, [f"{name} is taken to be {other}, whom the dataset already knows"]
    if same_sheet := _sheet_receipts(dataset).filter(fingerprint=fingerprint).first():
        opening = (
            f"Import {same_sheet.pk} stored this same sheet as the labels of {same_sheet.annotator}"
        )
        if may_be_same_name(name, same_sheet.annotator):
            raise InputError(
                f"{opening}. To correct the name, undo that import first. If {name} is someone "
                "else, give a name that tells the two apart."
            )
        return name, [f"{opening}. {name} counts as another person"]
    alike = [other for other in known if may_be_same_name(name, other)]
    return name, [f"{name} counts as another person than {other}" for other in alike]


def is_same_name(first: str, second: str) -> bool:
    """Ignores letter case, accents, punctuation, spaces and order of the words."""
    first_words, second_words = _words(first), _words(second)
    if not (first_words and second_words) or _numbers(first) != _numbers(second):
        return False
    is_respaced = "".join(first_words) == "".join(second_words)
    return is_respaced or sorted(first_words) == sorted(second_words)


def may_be_same_name(first: str, second: str) -> bool:
    """Allows a typo, an initial for a name, and a title or a name that is left out."""
    if _numbers(first) != _numbers(second):
        return False
    shorter, longer = sorted((_words(first), _words(second)), key=lambda words: len("".join(words)))
    if not shorter:
        return False
    is_shortened = all(any(full.startswith(word) for full in longer) for word in shorter)
    likeness = SequenceMatcher(None, "".join(shorter), "".join(longer)).ratio()
    return is_shortened or likeness >= _MIN_LIKENESS


def _known_names(dataset: Dataset) -> list[str]:
    labels = Label.objects.filter(row__dataset=dataset, source=Source.HUMAN)
    labellers = labels.order_by("annotator").values_list("annotator", flat=True).distinct()
    # A sheet may hold notes and no label.
    sheets = _sheet_receipts(dataset).values_list("annotator", flat=True)
    return [*labellers, *sheets, *dataset.members.order_by("pk").values_list("username", flat=True)]


def _sheet_receipts(dataset: Dataset) -> QuerySet[Receipt]:
    standing = Receipt.objects.filter(of__dataset=dataset, of__published=True)
    return standing.exclude(annotator="").order_by("pk")


def _words(name: str) -> list[str]:
    plain = _ACCENTS.sub("", normalize("NFKD", name).casefold())
    # Unicode's categories of letters, marks and numbers begin with L, M and N.
    return "".join(char if category(char)[0] in "LMN" else " " for char in plain).split()


def _numbers(name: str) -> list[str]:
    """Names with different numbers, such as "rater 1" and "rater 2", are different people."""
    return re.findall(r"\d+", normalize("NFKC", name))
