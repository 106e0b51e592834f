"""Writes the goldens of a dataset at Confident AI to a file, for the ordinary import."""

import json
from pathlib import Path

from evalapp.files.confident.goldens import (
    as_row,
    goldens_of,
    has_an_answer,
    mark_of,
    was_pushed_masked,
)
from evalapp.files.exports.selection import Options, Selection
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import Json


def with_own_rows_unmasked(goldens: list[Json], dataset_name: str) -> list[Json]:
    """A row that was pushed masked has other text there, and would come back as a second row."""
    dataset = Dataset.objects.filter(name=dataset_name).first()
    if dataset is None or not any(map(was_pushed_masked, goldens)):
        return goldens
    ours = {mark_of(golden): golden for golden in goldens_of(Selection(dataset, Options()), None)}
    return [
        ours.get(mark_of(golden), golden) if was_pushed_masked(golden) else golden
        for golden in goldens
    ]


def write_goldens(goldens: list[Json], path: Path, *, answer_is_mapped: bool) -> list[str]:
    """Returns the warnings. A golden often has no answer, which is only made when a test runs."""
    usable = goldens if answer_is_mapped else list(filter(has_an_answer, goldens))
    if not usable:
        raise InputError(
            f"None of the {len(goldens):,} goldens has an answer (actual_output), so there is "
            "nothing to label. Run your RAG system on them, and import its answers."
        )
    with path.open("w", encoding="utf-8") as out:
        for golden in usable:
            out.write(json.dumps(as_row(golden)) + "\n")
    if left_out := len(goldens) - len(usable):
        return [f"Left out for having no answer: {left_out:,} of {len(goldens):,} goldens."]
    return []
