"""Measures how well annotators agree. A figure that is undefined is None."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Unit = Sequence[str]  # the verdicts that different people gave one claim
RESAMPLES = 2000


def _coincidence_matrix(units: Sequence[Unit], verdicts: Sequence[str]) -> NDArray[np.float64]:
    """Pairs of labels on one unit, weighted so that each label counts once."""
    matrix = np.zeros((len(verdicts), len(verdicts)))
    for unit, times in Counter(tuple(sorted(unit)) for unit in units if len(unit) > 1).items():
        counts = np.array([unit.count(verdict) for verdict in verdicts])
        matrix += times * (np.outer(counts, counts) - np.diag(counts)) / (len(unit) - 1)
    return matrix


def alpha(units: Sequence[Unit]) -> float | None:
    """Nominal Krippendorff's alpha."""
    value = float(_alphas(_coincidence_matrix(units, _verdicts(units))))
    return None if np.isnan(value) else value


def alpha_interval(rows: Sequence[Sequence[Unit]]) -> tuple[float, float] | None:
    """A 95% bootstrap interval. It resamples rows, since the claims of one row go together."""
    # Rows with the same verdicts are one pattern, so a resample only has to count each pattern.
    patterns = Counter(pattern for pattern in map(_paired_units, rows) if pattern)
    row_count = patterns.total()
    if row_count < 2:
        return None
    verdicts = _verdicts([unit for pattern in patterns for unit in pattern])
    ordered = sorted(patterns)
    matrices = np.array([_coincidence_matrix(pattern, verdicts) for pattern in ordered])
    draws = _resample([patterns[pattern] for pattern in ordered])
    return _interval(_alphas(np.array([np.tensordot(draw, matrices, 1) for draw in draws])))


def kappa(pairs: Sequence[tuple[object, object]]) -> float | None:
    """Cohen's kappa of two people's verdicts on the claims that both labelled."""
    count = len(pairs)
    by_first = Counter(first for first, _ in pairs)
    by_second = Counter(second for _, second in pairs)
    by_chance = sum(by_first[verdict] * by_second[verdict] for verdict in by_first)
    if by_chance == count * count:
        return None
    agreed = sum(first == second for first, second in pairs)
    return (count * agreed - by_chance) / (count * count - by_chance)


def against_the_others(votes: Mapping[str, bool]) -> Iterator[tuple[str, bool, bool]]:
    """Each person's name, their vote and the others' majority, unless the others tie."""
    votes_for = sum(votes.values())
    for name, vote in votes.items():
        others_for = votes_for - vote
        others_against = len(votes) - 1 - others_for
        if others_for != others_against:
            yield name, vote, others_for > others_against


def rating_alpha(
    rows: Sequence[Sequence[float]], groups: Sequence[int | str] = ()
) -> tuple[float | None, tuple[float, float] | None]:
    """Krippendorff's alpha on an interval scale, and its 95% interval, which resamples rows.

    Rows that have the same entry in `groups` are resampled together.
    """
    by_group: dict[int | str, list[tuple[float, ...]]] = defaultdict(list)
    for group, ratings in zip(groups or range(len(rows)), rows, strict=True):
        if len(ratings) > 1:
            by_group[group].append(tuple(sorted(ratings)))
    patterns = Counter(tuple(sorted(group)) for group in by_group.values())
    if not patterns:
        return None, None
    ordered = sorted(patterns)
    sums = np.array(
        [np.sum([_rating_sums(np.array(row)) for row in group], 0) for group in ordered]
    )
    counts = [patterns[group] for group in ordered]
    value = float(_rating_alphas(np.array(counts) @ sums))
    if np.isnan(value):
        return None, None
    if patterns.total() < 2:
        return value, None
    draws = _resample(counts)
    return value, _interval(_rating_alphas(np.array([draw @ sums for draw in draws])))


def _paired_units(row: Sequence[Unit]) -> tuple[tuple[str, ...], ...]:
    """The row's units that have two labels or more, sorted so that equal rows compare equal."""
    return tuple(sorted(tuple(sorted(unit)) for unit in row if len(unit) > 1))


def _resample(counts: list[int]) -> Iterator[NDArray[np.int64]]:
    """For each resample, how many of its rows have each pattern."""
    generator = np.random.default_rng(0)  # A fixed seed gives the same interval every time.
    total = sum(counts)
    shares = np.array(counts) / total
    return (generator.multinomial(total, shares) for _ in range(RESAMPLES))


def _interval(values: NDArray[np.float64]) -> tuple[float, float] | None:
    if np.isnan(values).all():
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def _rating_sums(ratings: NDArray[np.float64]) -> tuple[int, float, float, float]:
    """The count of one row's ratings, their sum, the sum of squares, and their disagreement."""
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
    """The alpha of a matrix, or of each in a stack. It is NaN if only one verdict was given."""
    margins = np.rint(matrices.sum(axis=-1))  # They count labels, so they are whole numbers.
    total = margins.sum(axis=-1)
    observed = total - np.trace(matrices, axis1=-2, axis2=-1)
    expected = total**2 - (margins**2).sum(axis=-1)
    return np.asarray(1 - (total - 1) * observed / np.where(expected > 0, expected, np.nan))
