"""The annotators' agreement, from the cache while the labels are unchanged."""

from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter

from evalapp.comparison.analysis.storage.cache_entry import Cached, CacheEntry
from evalapp.comparison.analysis.storage.versions import Kind, labelling_settings, version_of
from labeling.annotation.leading.agreement import Agreement, measure_agreement
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

SMALL = 2500  # rows, whose agreement takes a page well under a second to measure


def current_agreement(dataset: Dataset, step: str) -> Agreement:
    return AgreementEntry(dataset, step).current()


@dataclass(frozen=True)
class AgreementEntry(CacheEntry[Agreement]):
    step: str

    OWN_PARAMETER = "step"

    def parameters(self) -> dict[str, Any]:
        return {"step": self.step}

    def version(self) -> str:
        changes = version_of(self.dataset, Kind.ROWS, Kind.STATES, Kind.TURNS)
        return digest(changes, labelling_settings(self.dataset))

    def is_small(self) -> bool:
        return RowState.objects.filter(dataset=self.dataset)[: SMALL + 1].count() <= SMALL

    def look_up(self) -> Cached[Agreement]:
        filled = self.record.filter(content__isnull=False)
        if (stored := filled.values_list("content__document", "read", "version").first()) is None:
            return Cached(None, None, False)
        document, read, version = stored
        agreement = TypeAdapter(Agreement).validate_json(document)
        return Cached(agreement, read, version == self.version())

    def refresh(self) -> Agreement:
        read, version = timezone.now(), self.version()
        adapter = TypeAdapter(Agreement)
        document = adapter.dump_json(measure_agreement(self.dataset, self.step)).decode()
        self.store(read, version, document)
        return adapter.validate_json(document)
