"""Digests that change whenever the data or the code does. None of them reads a dataset's rows."""

import hashlib
from collections import Counter
from functools import cache
from pathlib import Path

import evalapp
import labeling
from evalapp.comparison.models import ChangeCount
from evalapp.judging.models import Pin
from evalapp.snapshots.reading import shown_snapshot
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

Kind = ChangeCount.Kind


def data_version(dataset: Dataset) -> str:
    """A digest that changes whenever anything that an analysis reads does."""
    changes = version_of(dataset, Kind.ROWS, Kind.STATES, Kind.SCORES, Kind.SETTINGS)
    if shown_snapshot():
        return changes
    # A pin is renamed when its judge is edited, or when another would have the same name.
    renamed = Pin.objects.exclude(judge_changed=False, mark="").order_by("pk")
    names = list(renamed.values_list("pk", "judge_changed", "mark"))
    return digest(changes, names, dataset.name, labelling_settings(dataset))


def version_of(dataset: Dataset, *kinds: str) -> str:
    """A digest that changes with every change of these kinds, and with every rewrite."""
    if snapshot := shown_snapshot():
        return digest("snapshot", snapshot.pk)
    counts: Counter[str] = Counter()
    for kind, count in ChangeCount.objects.filter(dataset=dataset).values_list("kind", "count"):
        counts[kind] += count
    return digest([counts[kind] for kind in (*kinds, Kind.REWRITES)])


def outdate_analyses(dataset: Dataset) -> None:
    """For a change that matters only sometimes, and so has no trigger."""
    ChangeCount.objects.create(dataset=dataset, kind=Kind.SETTINGS, count=1)


def labelling_settings(dataset: Dataset) -> list[object]:
    """They are taken from the caller's instance, since its figures go by that too."""
    return [
        dataset.extra_steps,
        dataset.own_questions,
        dataset.labels_per_row,
        dataset.overlap_percent,
        dataset.model_labelled,
    ]


@cache
def source_digest() -> str:
    """A digest of the source code, so that an upgrade never shows an older formula's figures."""
    sources = hashlib.sha256()
    for package in (evalapp, labeling):
        for path in sorted(Path(package.__path__[0]).rglob("*.py"), key=str):
            sources.update(path.read_bytes())
    return sources.hexdigest()
