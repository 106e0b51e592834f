"""How a pin's scores are read: which oracle they are compared with, and which way they run."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from evalapp.comparison.loading.directions import known_direction, oracle_direction
from evalapp.comparison.models import PinSetting
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.stats.direction import Direction
from evalapp.stats.figure import ENOUGH_ROWS
from labeling.annotation.labelling.queue import in_sample
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, is_rated, oracle_title, rated
from labeling.oracle.specs import oracle_of_metric

# With a metric's name after it, this stands in for the oracle of pins that have none.
_UNPAIRED = "unpaired:"


@dataclass(frozen=True)
class Reading:
    oracle: str  # a key of a row's oracles, unless the pin is unpaired
    direction: Direction
    is_direction_set: bool = False  # by a lead
    other_source: str = ""  # the key of the ratings where labels lead, and the other way round

    @property
    def is_reversed(self) -> bool:
        """Whether 1 less the score is what the oracle is compared with."""
        return not is_unpaired(self.oracle) and self.direction != oracle_direction(self.oracle)


def is_unpaired(oracle: str) -> bool:
    return oracle.startswith(_UNPAIRED)


def oracle_name(dataset: Dataset, oracle: str) -> str:
    return "imported ratings" if is_rated(oracle) else dataset.oracle_name


def title_of(oracle: str) -> str:
    return oracle_title(oracle.removeprefix(_UNPAIRED)).replace("G eval", "GEval")


def own_oracle(pin: Pin) -> str | None:
    """The labels that ask what the pin's metric asks. The rating asks something else."""
    if pin.metric is None:
        return oracle_of_metric(pin.definition["metric"])
    return None if pin.metric.oracle == Oracle.RATING else pin.metric.oracle


class Reader:
    """For one dataset. Its answers hold for all rows, so that no filter changes the oracle."""

    def __init__(self, dataset: Dataset, ratings: bool | None = None) -> None:
        self._dataset, self._ratings = dataset, ratings
        self._settings = {each.pin_id: each for each in PinSetting.objects.filter(dataset=dataset)}
        self._existing: dict[str, bool] = {}
        self._comparable: dict[str, int] = {}

    def read(self, pin: Pin) -> Reading:
        setting = self._settings.get(pin.pk) or PinSetting()
        labels, ratings = self._sources(pin, setting.paired_with)
        oracle, other_source = labels, ratings
        if ratings and self._ratings_lead(labels, ratings):
            oracle, other_source = ratings, labels
        direction = Direction(setting.direction) if setting.direction else known_direction(pin)
        return Reading(
            oracle=oracle or _UNPAIRED + pin.definition["metric"],
            direction=direction or Direction.HIGHER,
            is_direction_set=bool(setting.direction),
            other_source=other_source,
        )

    def _sources(self, pin: Pin, paired_with: str) -> tuple[str, str]:
        """The keys of its labels and of its imported ratings. Either may be empty."""
        if paired_with:
            names = [paired_with]
            labels = paired_with if paired_with in list(Oracle) else ""
        else:
            labels = str(own_oracle(pin) or "")
            # Every GEval has one metric name, whatever it asks.
            names = [
                name for name in (pin.definition["metric"], labels) if name not in ("", "g_eval")
            ]
        return labels, next((rated(name) for name in names if self._exists(rated(name))), "")

    def _ratings_lead(self, labels: str, ratings: str) -> bool:
        if not (labels and self._exists(labels)):
            return True
        if self._ratings is not None:
            return self._ratings
        return self._comparable_rows(ratings) > self._comparable_rows(labels)

    def _exists(self, oracle: str) -> bool:
        if oracle not in self._existing:
            having = RowState.objects.of(self._dataset).filter(oracles__has_key=oracle)
            self._existing[oracle] = having.exists()
        return self._existing[oracle]

    def _comparable_rows(self, oracle: str) -> int:
        """Counted up to as many as a finding takes, so that labels lead once they can answer."""
        if oracle not in self._comparable:
            scored = Score.objects.filter(row=OuterRef("pk"), outcome=Outcome.SCORED)
            states = RowState.objects.of(self._dataset).filter(
                in_sample(self._dataset), Exists(scored), exclusion="", oracles__has_key=oracle
            )
            self._comparable[oracle] = states[:ENOUGH_ROWS].count()
        return self._comparable[oracle]
