"""Which of the scores that a pin has given a row is the one that counts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet

from evalapp.judging.models import Score
from evalapp.judging.outcomes import REUSABLE, Outcome

PinId = int
RowId = int

# A corrected reference outdates just the scores that read it.
CURRENT = Q(reference_version=None) | Q(reference_version=F("row__reference_version"))


def can_count() -> Q:
    """A current score, unless it is a provider's failure on a text that the judge has judged."""
    judged = Score.objects.filter(
        CURRENT,
        row=OuterRef("row"),
        pin=OuterRef("pin"),
        gold=OuterRef("gold"),
        outcome__in=REUSABLE,
    )
    # An imported number has no text digest. A NaN in a newer file is that file's result.
    is_providers_failure = ~Q(outcome__in=REUSABLE) & ~Q(text_digest="")
    return CURRENT & (~is_providers_failure | Q(~Exists(judged)))


def oldest_first(scores: QuerySet[Score], *columns: str) -> Iterator[tuple[Any, ...]]:
    """The pin, the row and these columns of each score that can count. The newest counts."""
    listed = scores.filter(can_count()).order_by("created", "pk")
    return listed.values_list("pin", "row", *columns).iterator(chunk_size=10_000)


def latest_scores(
    scores: QuerySet[Score], *columns: str, gold: bool = False
) -> dict[PinId, dict[RowId, tuple[Any, ...]]]:
    """These columns of the ordinary score that counts, or of the gold run's, by pin and row."""
    of_one_kind = scores.exclude(gold="") if gold else scores.filter(gold="")
    latest: dict[PinId, dict[RowId, tuple[Any, ...]]] = defaultdict(dict)
    for score in oldest_first(of_one_kind, *columns):
        latest[score[0]][score[1]] = score[2:]
    return latest


def usable_values(scores: QuerySet[Score]) -> dict[PinId, dict[RowId, float | None]]:
    """The value of each score that counts, or None where it is not usable."""
    values: dict[PinId, dict[RowId, float | None]] = defaultdict(dict)
    for pin_id, of_pin in latest_scores(scores, "outcome", "value").items():
        for row_id, (outcome, value) in of_pin.items():
            values[pin_id][row_id] = value if outcome == Outcome.SCORED else None
    return values


def latest_ids(scores: QuerySet[Score], *, gold: bool = False) -> list[int]:
    latest = latest_scores(scores, "pk", gold=gold)
    return [score_id for of_pin in latest.values() for (score_id,) in of_pin.values()]


def with_latest_flag(scores: QuerySet[Score]) -> QuerySet[Score]:
    """Gives each score `latest` in SQL, for a list that is filtered and paged by it."""
    is_gold = ExpressionWrapper(~Q(gold=""), BooleanField())
    is_later = Q(created__gt=OuterRef("created")) | Q(
        created=OuterRef("created"), pk__gt=OuterRef("pk")
    )
    replacing = Score.objects.alias(is_gold=is_gold).filter(
        can_count(), is_later, row=OuterRef("row"), pin=OuterRef("pin"), is_gold=OuterRef("is_gold")
    )
    is_latest = ExpressionWrapper(can_count() & ~Exists(replacing), BooleanField())
    return scores.alias(is_gold=is_gold).annotate(latest=is_latest)
