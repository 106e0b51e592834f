"""Reads a filled sheet's answers to own questions, now that their dataset is known."""

from collections.abc import Sequence

from evalapp.files.columns.verdicts import typed_verdict
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.imports.rejects import describe_problems
from evalapp.files.labelling_sheet.reading import FilledLine
from evalapp.files.labelling_sheet.subjects import steps_by_tag, tag_of
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.own_questions import key_and_version


def with_own_verdicts(
    lines: Sequence[FilledLine], catalogue: Catalogue, warnings: Notes
) -> list[FilledLine]:
    """Refuses the whole sheet if an answer does not fit its question."""
    steps = steps_by_tag(catalogue)
    read, faults = [], []
    for line in lines:
        tag = tag_of(line.key)
        if not tag:
            read.append(line)
        elif tag not in steps:
            warnings.add("Its question is not in this dataset, so a line was left out", line.place)
        else:
            try:
                read.append(_with_verdict(line, steps[tag], catalogue, warnings))
            except InputError as error:
                faults.append(Entry(line.place, None, str(error)))
    if faults:
        raise InputError("\n".join(describe_problems(faults)))
    return read


def _with_verdict(line: FilledLine, step: str, catalogue: Catalogue, warnings: Notes) -> FilledLine:
    verdict = typed_verdict(line.verdict, catalogue.steps[step])
    if verdict and catalogue.is_superseded(step):
        key, version = key_and_version(step)
        warning = (
            f"The sheet asks version {version} of {key}, which has been replaced. "
            "The answer is kept with that version, and does not count"
        )
        warnings.add(warning, line.place)
    return line.model_copy(update={"verdict": verdict or ""})
