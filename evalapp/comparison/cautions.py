"""What a reader must know before they believe a finding."""

from collections.abc import Iterator

from evalapp.comparison.figures import OracleFigures
from evalapp.filters import figure, spaced

MANY_FAILED = 0.2  # of the rows that a pin was tried on


def cautions_about(found: OracleFigures) -> Iterator[str]:
    if found.mean_range:
        low, high = map(figure, found.mean_range)
        yield (
            "The figures are provisional: once the disputes are settled, the oracle's mean will "
            f"be between {low} and {high}."
        )
    if found.corrected:
        yield (
            f"Labels or revisions made after seeing scores have changed the oracle of "
            f"{found.corrected:,} row{'s' * (found.corrected > 1)}, so the figures stand against "
            "both oracles."
        )
    if found.excluded_after_scores:
        yield (
            f"Rows excluded after their scores were seen: {found.excluded_after_scores:,}. "
            "They are in no figure, so the pins may look better than they are."
        )
    if found.unused_ratings:
        yield (
            f"Rows with imported ratings, which are never pooled with labels: "
            f"{found.unused_ratings:,}. Choose them as the oracle to see their figures."
        )
    if versions := ", ".join(found.unlabelled_versions):
        yield f"The labelled sample holds no row of these RAG versions: {versions}."
    for one in found.pins:
        if one.failures and one.failures.excess.sign:
            failed = one.failures.rate
            yield f"{one.name} has no usable score on {failed.count:,} rows. {one.failures.where}"
        elif one.failures and (one.failures.rate.value or 0) >= MANY_FAILED:
            failed, chief = one.failures.rate, max(one.failures.kinds, key=lambda kind: kind.rows)
            yield (
                f"{one.name} has no usable score on {failed.count:,} of {failed.n:,} rows, so the "
                f"finding says nothing of it there. The commonest outcome: {spaced(chief.outcome)}."
            )
        if one.gap and (stale := one.gap.stale_gold):
            yield (
                f"The gold run of {one.name} is stale on {stale:,} row{'s' * (stale > 1)}: "
                "the claims have changed since."
            )
