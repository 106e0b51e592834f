"""Whether a stored answer declines by its text, which is read only as far as that needs."""

from collections.abc import Iterable

from django.db.models import Case, F, TextField, When
from django.db.models.functions import Left

from evalapp.comparison.declines.own_phrases import OwnPhrase
from evalapp.comparison.declines.recognising import BRIEF, brief_text, is_blank, is_known_refusal


def answer_as_needed() -> Case:
    """Enough of a row's answer to tell that it is not brief, or all if it may hold reasoning."""
    whole = When(answer__contains="</", then=F("answer"))
    return Case(whole, default=Left("answer", 2 * BRIEF), output_field=TextField())


class Declines:
    def __init__(self, phrases: Iterable[str] = ()) -> None:
        self._phrases = [OwnPhrase(phrase) for phrase in phrases]

    def by_text(self, answer: str) -> bool:
        """Whether the answer is empty, or is a refusal and little else."""
        if is_blank(answer):
            return True
        text = brief_text(answer)
        return is_known_refusal(text) or any(phrase.declines(text) for phrase in self._phrases)
