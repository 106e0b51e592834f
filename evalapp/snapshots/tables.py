"""The tables that a snapshot fixes, and how it tells which of their records it has."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.db.models import Model, Q, QuerySet

from evalapp.snapshots import models
from labeling.oracle.steps import STEPS, Step

_OWN_COLUMNS = {"id", "snapshot_id", "record"}
_STEPS_ON_THE_REFERENCE = [step.value for step in Step if STEPS[step].uses_reference]


@dataclass(frozen=True)
class Table:
    """A snapshot has the records up to its `mark` or, without one, those listed in `kept`."""

    label: str  # It names the model, since some models belong to packages above this one.
    to_dataset: str  # the lookup that leads to a record's dataset; empty if all datasets share it
    kept: type[models.Kept] | None = None
    mark: str = ""  # the field of `Snapshot` that has the last id
    only: Q = field(default_factory=Q)  # the records that go into `kept`

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    @property
    def kept_columns(self) -> list[str]:
        fields = self.kept._meta.concrete_fields if self.kept else ()
        return [field.column for field in fields if field.column not in _OWN_COLUMNS]

    def records_of(self, dataset_ids: Collection[int]) -> QuerySet[Any]:
        records = self.model._default_manager.order_by()
        if not self.to_dataset:
            return records
        return records.filter(**{f"{self.to_dataset}__in": dataset_ids})


ROWS = Table("datasets.Row", "dataset", models.KeptRow)
STATES = Table("annotation.RowState", "dataset", models.KeptRowState)
# On PostgreSQL, ids commit out of order. So a table can have a mark only if all its writers take
# a lock of `labeling.datasets.locking`, which makes them finish before the mark is read.
LABELS = Table(
    "annotation.Label",
    "row__dataset",
    models.KeptLabel,
    mark="last_label",
    only=Q(step__in=_STEPS_ON_THE_REFERENCE),
)
RATINGS = Table("annotation.Rating", "row__dataset", mark="last_rating")
EVENTS = Table("annotation.Event", "row__dataset", mark="last_event")
SCORES = Table("judging.Score", "dataset", models.KeptScore)
TRACES = Table("production.Trace", "dataset", models.KeptTrace, only=Q(row__isnull=False))
REVIEWS = Table("comparison.Review", "dataset", models.KeptReview)
CALIBRATIONS = Table("comparison.Calibration", "dataset", models.KeptCalibration)

# They are read in this order, while workers go on scoring. Runs come before scores, so a run that
# is kept as finished has all its scores. Pins come after everything that points at one.
TABLES = (
    Table("datasets.Dataset", "pk", models.KeptDataset),
    Table("datasets.Import", "dataset", models.KeptImport),
    ROWS,
    STATES,
    Table("annotation.Claim", "row__dataset", models.KeptClaim),
    Table("annotation.ClaimSet", "row__dataset", mark="last_claim_set"),
    LABELS,
    RATINGS,
    EVENTS,
    Table("annotation.Turn", "dataset", models.KeptTurn),
    Table("accounts.User", "", models.KeptUser),
    TRACES,
    Table("comparison.Control", "row__dataset", models.KeptControl),
    Table("comparison.BadAnswer", "dataset", models.KeptBadAnswer),
    Table("comparison.AimSetting", "dataset", models.KeptAimSetting),
    Table("comparison.DeclinePhrases", "dataset", models.KeptDeclinePhrases),
    Table("comparison.PinSetting", "dataset", models.KeptPinSetting),
    REVIEWS,
    CALIBRATIONS,
    Table("judging.Run", "dataset", models.KeptRun),
    SCORES,
    Table("judging.Pin", "", models.KeptPin),
    Table("judging.MetricPrompts", "dataset", models.KeptMetricPrompts),
    Table("judging.Judge", "", models.KeptJudge),
    Table("judging.Currency", "", models.KeptCurrency),
)
