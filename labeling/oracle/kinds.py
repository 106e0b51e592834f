"""Kinds of error: how they are written, and which verdicts can have them."""

import re
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from labeling.oracle.formulas import median_mark
from labeling.oracle.steps import StepSpec, Verdict
from labeling.oracle.tally import Tally
from labeling.text.folding import fold
from labeling.text.storable import require_storable

MAX_KIND_LENGTH = 80
MAX_KINDS_ON_A_LABEL = 10
_SEPARATOR = re.compile("[;\N{FULLWIDTH SEMICOLON}\N{ARABIC SEMICOLON}\r\n]")
_LOWEST_GOOD_MARK = 4
_NEITHER_GOOD_NOR_BAD = (Verdict.UNSURE, Verdict.NOT_A_CLAIM, "rightly_declined")


def read_kinds(texts: Iterable[str]) -> list[str]:
    """Each name once, in alphabetical order. A semicolon parts two names, as in a sheet's cell."""
    names: dict[str, str] = {}
    for text in texts:
        for part in _SEPARATOR.split(require_storable(text)):
            name = " ".join(part.split())
            if len(name) > MAX_KIND_LENGTH:
                raise ValueError(
                    f"A kind of error has at most {MAX_KIND_LENGTH} characters. "
                    "Put the details in a note."
                )
            if name:
                names.setdefault(fold(name), name)
    if len(names) > MAX_KINDS_ON_A_LABEL:
        raise ValueError(f"A label has at most {MAX_KINDS_ON_A_LABEL} kinds of error.")
    return [names[key] for key in sorted(names)]


def write_kinds(names: Iterable[str]) -> str:
    return "; ".join(names)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Kinds = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(read_kinds)]


def one_kind(text: str) -> str:
    names = read_kinds([text])
    if len(names) != 1:
        raise ValueError("Give one name, without a semicolon.")
    return names[0]


def _checked_renames(renames: dict[str, str]) -> dict[str, str]:
    """In a circle of renames, no name would be the present one."""
    leads_to = {fold(old): [fold(new)] for old, new in renames.items() if fold(old) != fold(new)}
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError as error:
        raise ValueError(f"renames the kind {error.args[1][0]!r} in a circle") from error
    return renames


_OneKind = Annotated[str, AfterValidator(one_kind)]
KindRenames = Annotated[dict[_OneKind, _OneKind], AfterValidator(_checked_renames)]


def verdicts_with_kinds(step_spec: StepSpec) -> list[str]:
    """The bad verdicts on a claim or a row. A chunk is no part of the answer, and takes no kind."""
    if step_spec.per_chunk:
        return []
    if step_spec.is_scale:
        return [mark for mark in step_spec.verdicts if int(mark) < _LOWEST_GOOD_MARK]
    not_bad = (step_spec.good_verdict, *_NEITHER_GOOD_NOR_BAD)
    return [verdict for verdict in step_spec.verdicts if verdict not in not_bad]


def is_settled_as_bad(step_spec: StepSpec, tally: Tally) -> bool:
    """It is false while labels are missing, or a dispute could still end in a good verdict."""
    if tally.missing or step_spec.per_chunk:
        return False
    if step_spec.is_scale:
        return median_mark(tally) < _LOWEST_GOOD_MARK
    return tally.settled not in (None, step_spec.good_verdict, *_NEITHER_GOOD_NOR_BAD)
