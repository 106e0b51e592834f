"""Reads and stores the phrases with which a dataset's own system declines."""

from collections.abc import Iterable

from django.db import transaction

from evalapp.comparison.declines.own_phrases import words_of_phrase
from evalapp.comparison.models import DeclinePhrases
from labeling.audit import log
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.plurals import counted
from labeling.text.storable import require_storable

MOST_PHRASES = 100
LONGEST_PHRASE = 500


def phrases_of(dataset: Dataset) -> list[str]:
    stored = DeclinePhrases.objects.filter(dataset=dataset).first()
    return list(stored.phrases) if stored else []


@transaction.atomic
def change_phrases(dataset: Dataset, add: Iterable[str] = (), remove: Iterable[str] = ()) -> bool:
    """Whether anything changed. It leaves all other phrases, so two leads can work at once."""
    dataset.require_open()
    lock_dataset(dataset.pk)
    before = phrases_of(dataset)
    removed = [words_of_phrase(phrase) for phrase in remove]
    kept = [phrase for phrase in before if words_of_phrase(phrase) not in removed]
    after = checked_phrases([*kept, *add])
    if after == before:
        return False
    DeclinePhrases.objects.update_or_create(dataset=dataset, defaults={"phrases": after})
    # A phrase may be a row's text, which the log never holds.
    text = f"Changed the phrases that decline: the dataset now has {counted(len(after), 'phrase')}."
    log.record(log.Kind.SETTING, text, dataset)
    return True


def checked_phrases(phrases: Iterable[str]) -> list[str]:
    """Each once, and in one order."""
    by_words: dict[tuple[str, ...], str] = {}
    for typed in phrases:
        phrase = checked_phrase(typed)
        by_words.setdefault(tuple(words_of_phrase(phrase)), phrase)
    if len(by_words) > MOST_PHRASES:
        raise InputError(f"A dataset has at most {MOST_PHRASES} phrases. Remove one first.")
    return sorted(by_words.values(), key=str.casefold)


def checked_phrase(typed: str) -> str:
    phrase = " ".join(typed.split())
    try:
        require_storable(phrase)
    except ValueError as error:
        raise InputError(f"The phrase {error}.") from error
    if len(phrase) > LONGEST_PHRASE:
        raise InputError(f"A phrase has at most {LONGEST_PHRASE} characters. Give its beginning.")
    if not words_of_phrase(phrase):
        raise InputError("A phrase needs a word. An empty answer declines already.")
    return phrase
