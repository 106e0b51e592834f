"""Where two values count as equal."""

DECIMALS = 9  # Ragas gives a perfect precision as 0.9999999999


def difference(one: float, other: float) -> float:
    """Exactly 0 for values that are equal at nine decimals."""
    return one - other if round(one - other, DECIMALS) else 0.0
