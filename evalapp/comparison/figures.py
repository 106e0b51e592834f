"""All that an analysis finds, as one document that can be cached, printed and sent."""

from dataclasses import dataclass, field

from evalapp.comparison.inference.figures import Figure
from evalapp.comparison.sections.accuracy import Accuracy
from evalapp.comparison.sections.claims import Confusion
from evalapp.comparison.sections.estimate import Estimate
from evalapp.comparison.sections.failures import Failures
from evalapp.comparison.sections.noise import Noise
from evalapp.comparison.sections.parts import Parts
from evalapp.comparison.sections.pipeline import Source
from evalapp.comparison.sections.ranking import Pair, Ranking
from evalapp.comparison.sections.slices import Slices
from evalapp.comparison.sections.versions import Versions


@dataclass(frozen=True)
class PinFigures:
    pin: str
    name: str
    nearest: str  # the earlier pin that is most like it
    differs: list[str]  # from that one
    mean: Figure
    accuracy: Accuracy
    blind: Accuracy | None  # where labels made after seeing scores have moved the oracle
    bias_range: tuple[float, float] | None
    gap: Parts | None
    claims: Confusion | None
    failures: Failures | None
    true_mean: Estimate
    noise: Noise | None
    cost: float | None


@dataclass(frozen=True)
class OracleFigures:
    oracle: str
    title: str
    name: str
    bad_answer: str
    mean: Figure
    mean_range: tuple[float, float] | None  # that open disputes allow
    out_of_turn: int
    corrected: int  # rows whose oracle is not that of the blind labels
    excluded_after_scores: int
    unused_ratings: (
        int  # rows with imported ratings of this kind, where labels stand in their place
    )
    unlabelled_versions: list[str]  # of which the sample holds no row
    ceiling: Figure | None
    true_mean: Estimate
    pins: list[PinFigures]
    ranking: Ranking | None
    pairs: list[Pair]
    slices: Slices
    versions: Versions | None

    @property
    def heading(self) -> str:
        return f"{self.title.removesuffix(', as rated')} against the {self.name}"


@dataclass(frozen=True)
class Figures:
    rows: int
    excluded: int
    disputes: int
    warnings: list[str]
    oracles: list[OracleFigures]
    pipeline: list[Source] = field(default_factory=list)
