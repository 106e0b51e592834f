"""Why a score differs from the oracle. A part that cannot be known is None, never a guess."""

from dataclasses import dataclass

from evalapp.stats.tolerance import difference


@dataclass(frozen=True)
class Gap:
    definition: float | None = None
    verdict: float | None = None
    extraction: float | None = None


def split(oracle: float, defined: float | None, gold: float | None, value: float) -> Gap:
    """From the oracle, the labels under the pin's formula, the gold run and the score."""

    def step(after: float | None, before: float | None) -> float | None:
        return None if after is None or before is None else difference(after, before)

    return Gap(step(defined, oracle), step(gold, defined), step(value, gold))
