"""Says what has changed between a snapshot and today, or between two snapshots."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import NamedTuple

from django.utils.text import Truncator

from evalapp.comparison.deciding.aims import aims_of, describe_aims
from evalapp.comparison.declines.phrases import phrases_of
from evalapp.comparison.loading.bad_answers import describe, rule_of
from evalapp.comparison.models import PinSetting
from evalapp.judging.models import Currency, Pin
from evalapp.judging.pins.titles import plain_title
from evalapp.snapshots import tables
from evalapp.snapshots.counting import Counts, count_records
from evalapp.snapshots.differences import changed_records
from evalapp.snapshots.models import KeptRowState, Snapshot
from evalapp.snapshots.reading import as_of
from evalapp.snapshots.taking import NameTaken, take_snapshot
from labeling.annotation.leading.renaming import describe_renames
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle
from labeling.oracle.own_questions import OwnQuestion
from labeling.text.plurals import counted

_NOUNS = {
    "rows": "row",
    "labels": "label",
    "ratings": "imported rating",
    "scores": "score",
    "control_scores": "control score",
    "traces": "trace",
    "reviews": "review",
    "thresholds": "saved threshold",
}
_UNSET = "the default"
_BRIEF = 100  # characters


class Aspect(StrEnum):
    """Something of a row that can change."""

    ORACLE = "oracle"
    CLAIMS = "claims"
    REFERENCE = "reference"
    TAGS = "tags"
    EXCLUSION = "exclusion"
    SAMPLE = "sample"

    def sentence(self, rows: int) -> str:
        endings = {
            Aspect.ORACLE: "with another oracle",
            Aspect.CLAIMS: "with other claims",
            Aspect.REFERENCE: "with another reference",
            Aspect.TAGS: "with other tags",
            Aspect.EXCLUSION: "excluded or included again",
            Aspect.SAMPLE: "moved into or out of the sample",
        }
        return f"{counted(rows, 'row')} {endings[self]}"


class SettingChange(NamedTuple):
    name: str
    before: str
    after: str

    @property
    def in_brief(self) -> tuple[str, ...]:
        """For a table, since guidelines can be pages long."""
        name = self.name[0].upper() + self.name[1:]
        return name, Truncator(self.before).chars(_BRIEF), Truncator(self.after).chars(_BRIEF)


@dataclass(frozen=True)
class Changes:
    """It is false if nothing has changed."""

    before: Counts
    after: Counts
    rows: dict[Aspect, set[int]]  # the ids of the rows that both sides have, by what has changed
    priced_scores: int  # scores that have a cost on one side only
    settings: list[SettingChange]

    def __bool__(self) -> bool:
        return bool(self.phrases)

    @property
    def added(self) -> Counts:
        """A later side has every record of an earlier one, so each number is also all that is new.

        The numbers are negative if the first side is the later one.
        """
        before, after = asdict(self.before), asdict(self.after)
        return Counts(**{kind: after[kind] - before[kind] for kind in before})

    @property
    def changed_rows(self) -> list[int]:
        return sorted(set().union(*self.rows.values()))

    @property
    def phrases(self) -> list[str]:
        """Such as "12 labels more", "1 row with another reference" and "the aims changed"."""
        phrases = [
            f"{counted(abs(number), _NOUNS[kind])} {'more' if number > 0 else 'fewer'}"
            for kind, number in asdict(self.added).items()
            if number
        ]
        phrases += [aspect.sentence(len(rows)) for aspect, rows in self.rows.items() if rows]
        if self.priced_scores:
            phrases.append(f"{counted(self.priced_scores, 'score')} with another cost")
        return phrases + [f"{setting.name} changed" for setting in self.settings]


def changes_since(snapshot: Snapshot, until: Snapshot | None = None) -> Changes:
    """Without `until`, it compares with today. Call it outside `as_of`. It loads no row."""
    dataset = Dataset.objects.get(pk=snapshot.dataset_id)
    before, after = _settings(dataset, snapshot), _settings(dataset, until)
    return Changes(
        before=Counts.of(snapshot),
        after=Counts.of(until) if until else count_records(dataset),
        rows=_changed_rows(snapshot, until),
        priced_scores=len(changed_records(tables.SCORES, ["cost"], snapshot, until)["cost"]),
        settings=[
            SettingChange(name, before.get(name, _UNSET), after.get(name, _UNSET))
            for name in before | after
            if before.get(name) != after.get(name)
        ],
    )


def add_snapshot(dataset: Dataset, name: str, author: str) -> tuple[Snapshot, bool]:
    """The snapshot, and whether it is new. Its name is refused only if the dataset has changed."""
    try:
        return take_snapshot(dataset, name, author), True
    except NameTaken as taken:
        if changes_since(taken.snapshot):
            raise
        return taken.snapshot, False


def describe_adding(snapshot: Snapshot, is_new: bool) -> str:
    if is_new:
        return f"Took the snapshot {snapshot}, of {Counts.of(snapshot)}."
    return f"The snapshot {snapshot} was taken already, and nothing that counts has changed since."


def _changed_rows(snapshot: Snapshot, until: Snapshot | None) -> dict[Aspect, set[int]]:
    rows = changed_records(
        tables.ROWS, ["reference_version", "expected_tools", "tags"], snapshot, until
    )
    columns = ["oracles", "claim_version", "exclusion", "sampling"]
    states = changed_records(tables.STATES, columns, snapshot, until)
    # The queue puts a row in the sample by handing it out, which changes no figure by itself.
    if moved := states["sampling"]:
        labelled = KeptRowState.objects.filter(snapshot=snapshot).exclude(oracles={})
        moved &= set(labelled.values_list("record", flat=True))
    return {
        Aspect.ORACLE: states["oracles"],
        Aspect.CLAIMS: states["claim_version"],
        Aspect.REFERENCE: rows["reference_version"] | rows["expected_tools"],
        Aspect.TAGS: rows["tags"],
        Aspect.EXCLUSION: states["exclusion"],
        Aspect.SAMPLE: moved,
    }


def _settings(dataset: Dataset, snapshot: Snapshot | None) -> dict[str, str]:
    """The settings in words, by their names."""
    with as_of(dataset, snapshot.name if snapshot else "") as then:
        settings = {
            "the meaning of a bad answer": describe(rule_of(then), Oracle.FAITHFULNESS),
            "the aims": describe_aims(aims_of(then)),
            "the phrases that decline": " | ".join(phrases_of(then)) or "none",
            "the currency": Currency.current() or "none",
            "the labels a row needs": f"{then.labels_per_row}, on {then.overlap_percent}% of rows",
            "the further steps": ", ".join(then.extra_steps) or "none",
            "the mark model-labelled": "on" if then.model_labelled else "off",
            "the renamed kinds of error": describe_renames(then),
            "the guidelines": then.guidelines or "none",
        }
        for question in then.catalogue.questions.values():
            settings[f"the question {question.key}"] = _question_in_words(question)
        of_pins = PinSetting.objects.filter(dataset=then)
        words_by_pin = {setting.pin_id: _pin_setting(setting) for setting in of_pins}
    # Both sides take today's title of a pin, since renaming its judge changes no setting.
    for pin in Pin.objects.filter(pk__in=words_by_pin).order_by("pk"):
        if words := words_by_pin[pin.pk]:
            settings[f"the setting of {plain_title(pin, dataset.pk)}"] = words
    return settings


def _question_in_words(question: OwnQuestion) -> str:
    state = f"version {question.version}" + (", retired" if question.retired else "")
    return f"{state}: {question.current.text} {question.current.guidelines}".strip()


def _pin_setting(setting: PinSetting) -> str:
    parts = (
        setting.direction and f"a {setting.direction} score is better",
        setting.paired_with and f"paired with {setting.paired_with}",
        "hidden" if setting.is_hidden else "",
    )
    return ", ".join(filter(None, parts))
