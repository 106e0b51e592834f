"""Writes an analysis into its entry of the cache, and reads it back."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.figures import Figures
from evalapp.comparison.analysis.storage.memos import if_it_can_be_stored
from evalapp.comparison.analysis.storage.packing import pack, unpack
from evalapp.comparison.analysis.storage.versions import source_digest
from evalapp.comparison.analysis.tables.gate_rows import GateRows
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.models import Cache, CachedAnalysis
from evalapp.comparison.scope import Scope
from evalapp.judging.scores.usage import Usage
from evalapp.snapshots.reading import shown_snapshot
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

_SCOPES_KEPT = 12  # for each dataset
_GRID_ARRAYS = [field.name for field in fields(Grid)]
_GATE_ARRAYS = [field.name for field in fields(GateRows)]


@dataclass(frozen=True)
class _Document:
    """The parts of an analysis that are not arrays."""

    figures: Figures
    usage: dict[int, Usage]
    hidden_pins: list[int]


@dataclass(frozen=True)
class Entry:
    """The place of one analysis in the cache, whether or not it is stored yet."""

    dataset: Dataset
    scope: Scope
    with_hidden: bool = False

    @classmethod
    def of_record(cls, dataset: Dataset, record: Cache) -> "Entry":
        described = dict(record.scope)
        with_hidden = described.pop("with_hidden", False)
        return cls(dataset, Scope(**described), with_hidden)

    @property
    def record(self) -> QuerySet[Cache]:
        return Cache.objects.filter(dataset=self.dataset, key=self._key())

    def read(self) -> tuple[Analysis, datetime] | None:
        """The stored analysis however old, and when its data was read."""
        marks = self.record.exclude(read=None).values_list("pk", "read", "version")
        for _ in range(2):  # A worker may replace the analysis between the two queries.
            if (stored := marks.first()) is None:
                return None
            record_id, read, version = stored
            assert read
            if analysis := _read_analysis(record_id, read, version):
                return replace(analysis, scope=self.scope), read
        return None

    def write(self, analysis: Analysis, read: datetime, version: str) -> Analysis:
        """Returns the analysis as it will be read back, so that a later output is the same."""
        parts = _Document(analysis.figures, analysis.usage, analysis.hidden_pins)
        document = _adapter().dump_json(parts).decode()
        arrays = _pack(analysis)
        with if_it_can_be_stored():
            self.update(version=version, read=read)
            CachedAnalysis.objects.bulk_create(
                [
                    CachedAnalysis(entry_id=record_id, document=document, arrays=arrays)
                    for record_id in self.record.values_list("pk", flat=True)
                ],
                update_conflicts=True,
                update_fields=["document", "arrays"],
                unique_fields=["entry"],
            )
        return replace(analysis, version=version, **vars(_adapter().validate_json(document)))

    def update(self, **values: object) -> None:
        """Makes the record if there is none, and then deletes those that were used longest ago."""
        values["used"] = timezone.now()
        if self.record.update(**values):
            return
        record = Cache(dataset=self.dataset, key=self._key(), scope=self._description())
        Cache.objects.bulk_create([record], ignore_conflicts=True)
        self.record.update(**values)
        records = Cache.objects.filter(dataset=self.dataset)
        newest_first = records.order_by("-used").values_list("pk", flat=True)
        Cache.objects.filter(pk__in=list(newest_first[_SCOPES_KEPT:])).only("pk").delete()

    def _key(self) -> str:
        snapshot = shown_snapshot()  # Its id is needed, since a deleted one's name can be reused.
        return digest(self._description(), snapshot and snapshot.pk, source_digest())

    def _description(self) -> dict[str, Any]:
        """Names the snapshot that is being read, so that its figures never pass for today's."""
        snapshot = shown_snapshot()
        assert snapshot or not self.scope.snapshot, "A snapshot is read inside `as_of`."
        scope = replace(self.scope, snapshot=snapshot.name) if snapshot else self.scope
        return asdict(scope) | {"with_hidden": self.with_hidden}


# Unpacking takes longer with more rows, so a process keeps the analyses that it has read last.
@lru_cache(2)
def _read_analysis(record_id: int, read: datetime, version: str) -> Analysis | None:
    stored = CachedAnalysis.objects.filter(
        entry=record_id, entry__read=read, entry__version=version
    )
    if (content := stored.values_list("document", "arrays").first()) is None:
        return None
    document, arrays = _adapter().validate_json(content[0]), unpack(bytes(content[1]))
    grids = []
    for number in range(len(document.figures.oracles)):
        grid = Grid(*(arrays[f"{number} {name}"] for name in _GRID_ARRAYS))
        prefix = f"{number} rows "
        for name, rows in arrays.items():
            if name.startswith(prefix):
                grid.row_sets[name.removeprefix(prefix)] = rows
        grids.append(grid)
    gate_rows = GateRows(*(arrays[f"gate {name}"] for name in _GATE_ARRAYS))
    return Analysis(Scope(), grids=grids, gate_rows=gate_rows, version=version, **vars(document))


@cache
def _adapter() -> TypeAdapter[_Document]:
    return TypeAdapter(_Document)


def _pack(analysis: Analysis) -> bytes:
    arrays = {f"gate {name}": getattr(analysis.gate_rows, name) for name in _GATE_ARRAYS}
    for number, grid in enumerate(analysis.grids):
        arrays |= {f"{number} {name}": getattr(grid, name) for name in _GRID_ARRAYS}
        arrays |= {f"{number} rows {name}": rows for name, rows in grid.row_sets.items()}
    return pack(arrays)
