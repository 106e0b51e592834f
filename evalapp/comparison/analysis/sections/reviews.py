"""How often each side was right in the lead's review."""

from collections import Counter, defaultdict

from evalapp.comparison.analysis.tables.compared import Compared
from evalapp.comparison.models import Review


def who_was_right(compared: Compared) -> dict[int, Counter[str]]:
    """By pin, the latest decision on each difference. It includes rows excluded as flawed."""
    in_scope = {*compared.rows.row.tolist(), *compared.excluded_rows}
    reviews = Review.objects.filter(dataset=compared.dataset)
    latest = {
        (pin_id, row_id, point): right
        for pin_id, row_id, point, right in reviews.values_list("pin", "row", "point", "right")
        if row_id in in_scope
    }
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for (pin_id, _, _), right in latest.items():
        counts[pin_id][right] += 1
    return counts
