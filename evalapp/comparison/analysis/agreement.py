"""The annotators' agreement, from the cache while the labels are unchanged."""

from evalapp.comparison.analysis.storage.memos import remembered
from evalapp.comparison.analysis.storage.versions import Kind, labelling_settings, version_of
from labeling.annotation.leading.agreement import Agreement, measure_agreement
from labeling.datasets.models import Dataset


def current_agreement(dataset: Dataset, step: str) -> Agreement:
    changes = version_of(dataset, Kind.ROWS, Kind.STATES, Kind.TURNS)
    return remembered(
        dataset,
        ("agreement", step),
        (changes, labelling_settings(dataset)),
        Agreement,
        lambda: measure_agreement(dataset, step),
    )
