"""How well annotators agree. A figure that is undefined is None."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Unit = Sequence[str]  # the verdicts that different people gave one claim
RESAMPLES = 2000


def coincidences(units: Sequence[Unit], verdicts: Sequence[str]) -> NDArray[np.float64]:
    """Pairs of labels on one unit, weighted so that each label counts once."""
    matrix = np.zeros((len(verdicts), len(verdicts)))
    for unit, times in Counter(tuple(sorted(unit)) for unit in units if len(unit) > 1).items():
        counts = np.array([unit.count(verdict) for verdict in verdicts])
        matrix += times * (np.outer(counts, counts) - np.diag(counts)) / (len(unit) - 1)
    return matrix


def alpha(units: Sequence[Unit]) -> float | None:
    """Nominal Krippendorff's alpha."""
    value = float(_alphas(coincidences(units, _verdicts(units))))
    return None if np.isnan(value) else value


def alpha_interval(rows: Sequence[Sequence[Unit]], seed: int = 0) -> tuple[float, float] | None:
    """A 95% bootstrap interval. It resamples rows, since the claims of one row go together."""
    paired = (sorted(tuple(sorted(unit)) for unit in row if len(unit) > 1) for row in rows)
    kinds = Counter(tuple(row) for row in paired if row)
    if kinds.total() < 2:
        return None
    verdicts = _verdicts([unit for row in kinds for unit in row])
    ordered = sorted(kinds)
    matrices = np.array([coincidences(row, verdicts) for row in ordered])
    shares = np.array([kinds[row] for row in ordered]) / kinds.total()
    generator = np.random.default_rng(seed)
    draws = (generator.multinomial(kinds.total(), shares) for _ in range(RESAMPLES))
    values = _alphas(np.array([np.tensordot(draw, matrices, 1) for draw in draws]))
    if np.isnan(values).all():
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def kappa(pairs: Sequence[tuple[object, object]]) -> float | None:
    """Cohen's kappa of two people's verdicts on the claims that both labelled."""
    count = len(pairs)
    first, second = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    by_chance = sum(first[verdict] * second[verdict] for verdict in first)
    if by_chance == count * count:
        return None
    agreed = sum(one == other for one, other in pairs)
    return (count * agreed - by_chance) / (count * count - by_chance)


def against_the_others(votes: Mapping[str, bool]) -> Iterator[tuple[str, bool, bool]]:
    """Each person's name, their vote and the others' majority, unless the others tie."""
    ayes = sum(votes.values())
    for name, vote in votes.items():
        others_for = ayes - vote
        others_against = len(votes) - 1 - others_for
        if others_for != others_against:
            yield name, vote, others_for > others_against


def rating_alpha(
    rows: Sequence[Sequence[float]], seed: int = 0
) -> tuple[float | None, tuple[float, float] | None]:
    """Krippendorff's alpha on an interval scale, and its 95% interval, which resamples rows."""
    kinds = Counter(tuple(sorted(ratings)) for ratings in rows if len(ratings) > 1)
    if not kinds:
        return None, None
    ordered = sorted(kinds)
    sums = np.array([_rating_sums(np.array(ratings)) for ratings in ordered])
    counts = np.array([kinds[ratings] for ratings in ordered])
    value = float(_rating_alphas(counts @ sums))
    if np.isnan(value):
        return None, None
    generator, shares = np.random.default_rng(seed), counts / counts.sum()
    draws = (generator.multinomial(counts.sum(), shares) for _ in range(RESAMPLES))
    values = _rating_alphas(np.array([draw @ sums for draw in draws]))
    if counts.sum() < 2 or np.isnan(values).all():
        return value, None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return value, (float(low), float(high))


def _rating_sums(ratings: NDArray[np.float64]) -> tuple[int, float, float, float]:
    """Of one row: how many, their sum, the sum of their squares, and their disagreement."""
    count = len(ratings)
    return count, ratings.sum(), np.square(ratings).sum(), count * ratings.var(ddof=1)


def _rating_alphas(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN where every rating is the same."""
    count, total, squares, within_rows = np.moveaxis(sums, -1, 0)
    among_all = (count * squares - total**2) / (count - 1)
    return np.asarray(1 - within_rows / np.where(among_all > 1e-9, among_all, np.nan))


def _verdicts(units: Sequence[Unit]) -> list[str]:
    return sorted({verdict for unit in units for verdict in unit})


def _alphas(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of one matrix or of a stack. NaN where only one verdict was ever given."""
    margins = np.rint(matrices.sum(axis=-1))  # counts of labels, so whole numbers
    total = margins.sum(axis=-1)
    observed = total - np.trace(matrices, axis1=-2, axis2=-1)
    expected = total**2 - (margins**2).sum(axis=-1)
    return np.asarray(1 - (total - 1) * observed / np.where(expected > 0, expected, np.nan))
