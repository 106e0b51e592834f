"""How a pin's scores are read: which oracle they are compared with, and which way they run."""

from dataclasses import dataclass
from functools import cache

from evalapp.comparison.loading.directions import known_direction, oracle_direction
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.models import PinSetting
from evalapp.judging.metrics.questions import plain_question
from evalapp.judging.models import Pin
from evalapp.judging.pins.answering import Answered, answered_by, answered_by_name
from evalapp.stats.direction import Direction
from evalapp.stats.figure import ENOUGH_ROWS
from labeling.datasets.models import Dataset
from labeling.oracle.catalogue import BUILT_IN, Catalogue
from labeling.oracle.formulas import Oracle, is_rated, oracle_title, rated
from labeling.oracle.specs import ORACLES

# A pin that has no oracle gets this prefix and its metric's name in place of one. A pin that was
# meant for another version of an own question gets the prefix and `KEY@VERSION`.
_UNPAIRED = "unpaired:"


@dataclass(frozen=True)
class Reading:
    oracle: str  # a key of a row's oracles, unless the pin is unpaired
    direction: Direction
    is_direction_set: bool = False  # by a lead
    other_source: str = ""  # where it has both labels and imported ratings, the unused oracle
    is_hidden: bool = False  # a lead has taken the pin out of the comparison
    is_version_in_doubt: bool = False  # its question has several, and nothing says which it asks

    @property
    def is_reversed(self) -> bool:
        """Whether the oracle is compared with 1 minus the score."""
        return not is_unpaired(self.oracle) and self.direction != oracle_direction(self.oracle)


def is_unpaired(oracle: str) -> bool:
    return oracle.startswith(_UNPAIRED)


def is_own_question(oracle: str) -> bool:
    return not (oracle in ORACLES or is_rated(oracle) or is_unpaired(oracle))


def outdated_question(catalogue: Catalogue, oracle: str) -> Answered | None:
    """For the pins that are unpaired because they were meant for another version of a question."""
    if not is_unpaired(oracle):
        return None
    answered = answered_by_name(catalogue, oracle.removeprefix(_UNPAIRED))
    return answered if answered and answered.is_outdated else None


def why_outdated(catalogue: Catalogue, oracle: str) -> str:
    """Completes "It", and is empty unless `outdated_question` finds one."""
    if (answered := outdated_question(catalogue, oracle)) is None:
        return ""
    question = answered.question
    return (
        f"was meant for version {answered.version} of the question {question.key}, "
        f"which is now at version {question.version}"
    )


def question_of(catalogue: Catalogue, oracle: str) -> str:
    """What an oracle asks, in the lead's words."""
    if question := catalogue.questions.get(oracle):
        return question.current.text
    if answered := outdated_question(catalogue, oracle):
        # An imported pin may come from a dataset whose question has had more versions.
        texts = dict(enumerate((version.text for version in answered.question.versions), 1))
        text = texts.get(answered.version or 0, answered.question.key)
        return f"{text} (version {answered.version}, no longer asked)"
    return plain_question(oracle)


def oracle_name(dataset: Dataset, oracle: str) -> str:
    return "imported ratings" if is_rated(oracle) else dataset.oracle_name


def title_of(oracle: str) -> str:
    title = oracle_title(oracle.removeprefix(_UNPAIRED))
    return title.replace("G eval", "GEval").replace("@", ", version ")


def own_oracle(pin: Pin) -> str | None:
    """The oracle that asks what the pin's metric asks, if there is one."""
    # A built-in metric without an oracle of its own declares the rating, which asks something else.
    if pin.metric and pin.metric.oracle != Oracle.RATING:
        oracle = pin.metric.oracle_for(pin.options)
        return None if oracle == Oracle.RATING else oracle
    if "(mode=irrelevant)" in pin.definition.get("name", ""):  # as Ragas names that noise's column
        return None
    return BUILT_IN.oracle_of_metric(pin.definition["metric"])


class Reader:
    """Finds each pin's `Reading`. It looks at all rows, so that no filter changes the oracle."""

    def __init__(
        self, dataset: Dataset, ratings: bool | None = None, source: LabelSource | None = None
    ) -> None:
        """`ratings` chooses between labels and imported ratings, as `Scope.ratings` does."""
        source = source or LabelSource(dataset)
        settings = PinSetting.objects.filter(dataset=dataset)
        self._settings = {setting.pin_id: setting for setting in settings}
        self._catalogue = dataset.catalogue
        self._wants_ratings = ratings
        self._has_oracle = cache(source.has_oracle)
        self._count_comparable = cache(source.count_comparable)

    def read(self, pin: Pin) -> Reading:
        setting = self._settings.get(pin.pk) or PinSetting()
        answered = answered_by(self._catalogue, pin, setting.paired_with)
        if answered is None:
            labels, ratings = self._candidates(pin, setting.paired_with)
        elif answered.is_outdated:
            labels, ratings = _UNPAIRED + answered.name, ""
        else:
            labels, ratings = answered.question.key, ""
        oracle, other_source = labels, ratings
        if ratings and self._prefers_ratings(labels, ratings):
            oracle, other_source = ratings, labels
        direction = Direction(setting.direction) if setting.direction else known_direction(pin)
        return Reading(
            oracle=oracle or _UNPAIRED + pin.definition["metric"],
            direction=direction or Direction.HIGHER,
            is_direction_set=bool(setting.direction),
            other_source=other_source,
            is_hidden=setting.is_hidden,
            is_version_in_doubt=bool(answered and answered.is_in_doubt),
        )

    def _candidates(self, pin: Pin, paired_with: str) -> tuple[str, str]:
        """The pin's oracle from labels, and that from imported ratings. Either may be empty."""
        if paired_with:
            names = [paired_with]
            labels = paired_with if paired_with in ORACLES else ""
        else:
            labels = str(own_oracle(pin) or "")
            # Every GEval has one metric name, whatever it asks.
            names = [
                name for name in (pin.definition["metric"], labels) if name not in ("", "g_eval")
            ]
        return labels, next((rated(name) for name in names if self._has_oracle(rated(name))), "")

    def _prefers_ratings(self, labels: str, ratings: str) -> bool:
        if not (labels and self._has_oracle(labels)):
            return True
        if self._wants_ratings is not None:
            return self._wants_ratings
        # The counts stop at what a finding needs, so the labels win once there are enough of them.
        rated_rows = self._count_comparable(ratings, ENOUGH_ROWS)
        return rated_rows > self._count_comparable(labels, ENOUGH_ROWS)
