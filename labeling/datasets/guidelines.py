"""A dataset's guidelines for annotators, with a default."""

from labeling.datasets.models import Dataset

_NONE_YET = "There are none yet. Judge each claim by the sources alone, and not by what you know."


def guidelines_of(dataset: Dataset) -> str:
    return dataset.guidelines or _NONE_YET
