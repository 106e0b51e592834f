"""How often each side was right in the lead's review."""

from collections import Counter, defaultdict

from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.models import Review


def who_was_right(overview: Overview) -> dict[int, Counter[str]]:
    """By pin, the latest decision on each difference. It includes rows excluded as flawed."""
    in_scope = {*overview.rows, *overview.excluded_rows}
    reviews = Review.objects.filter(dataset=overview.dataset)
    latest = {
        (pin_id, row_id, point): right
        for pin_id, row_id, point, right in reviews.values_list("pin", "row", "point", "right")
        if row_id in in_scope
    }
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for (pin_id, _, _), right in latest.items():
        counts[pin_id][right] += 1
    return counts
