"""Writes the goldens of a dataset at Confident AI to a file, for the ordinary import."""

import json
from pathlib import Path

from evalapp.files.confident.goldens import as_row, has_an_answer
from labeling.errors import InputError
from labeling.text.storable import Json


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
