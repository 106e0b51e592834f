"""Why a score differs from the oracle. A part that cannot be known is None, never a guess."""

from dataclasses import dataclass

from evalapp.comparison.statistics import difference
from labeling.oracle.formulas import Settled, supported_share
from labeling.oracle.steps import Verdict
from labeling.oracle.tally import NOT_SUPPORTED


@dataclass(frozen=True)
class Gap:
    definition: float | None = None
    verdict: float | None = None
    extraction: float | None = None


def by_formula(verdicts: Settled, unsupported_passes: bool) -> float | None:
    """The people's verdicts put through a pin's own formula."""
    if not unsupported_passes:
        return supported_share(verdicts)
    if NOT_SUPPORTED in verdicts:  # it passes if unsupported and fails if contradicted
        return None
    return supported_share([Verdict.SUPPORTED if v == Verdict.UNSUPPORTED else v for v in verdicts])


def split(verdicts: Settled, unsupported_passes: bool) -> Gap:
    oracle, defined = supported_share(verdicts), by_formula(verdicts, unsupported_passes)
    return Gap() if oracle is None or defined is None else Gap(difference(defined, oracle))
