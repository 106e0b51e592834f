"""Which rows a run takes."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction

from django.db.models import QuerySet

from labeling.annotation.leading.searching import RowFilter
from labeling.annotation.models import RowState, Stage
from labeling.datasets.access import check_version
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.text.storable import digest

FILTERS = tuple(RowFilter.base_fields)


def select_rows(
    dataset: Dataset,
    *,
    labelled: bool = False,
    filters: Mapping[str, str] | None = None,
    sample: str = "",
    seed: int = 0,
) -> list[int]:
    """In the order of import, and never an excluded one."""
    filters = filters or {}
    states = filtered(dataset, filters).exclude(stage=Stage.EXCLUDED)
    if labelled:
        states = states.exclude(oracles={})
    if not states.exists():
        which = " that have an oracle" * labelled + " that fit the filter" * any(filters.values())
        raise InputError(f"There are no rows{which} to run on.")
    if not sample.strip():
        return list(states.values_list("pk", flat=True))
    # By the row's text, so that a larger sample holds the smaller one, on any installation.
    drawn = sorted(states.values_list("pk", "row__digest"), key=lambda one: digest(seed, one[1]))
    with blaming("sample"):
        return sorted(pk for pk, _ in drawn[: sample_size(sample, len(drawn))])


def filtered(dataset: Dataset, filters: Mapping[str, str]) -> QuerySet[RowState]:
    if unknown := set(filters) - set(FILTERS):
        raise InputError(f"There is no filter {min(unknown)!r}. There are: {', '.join(FILTERS)}.")
    if filters.get("rag_version"):
        with blaming("rag_version"):
            check_version(dataset, filters["rag_version"])
    form = RowFilter(dataset, dict(filters))
    for name, errors in form.errors.items():
        raise InputError(f"The filter {name}: {errors[0]}").at(name)
    return form.states()


def sample_size(sample: str, rows: int) -> int:
    """From a count, or a share such as `10%`, which is rounded up."""
    if found := re.fullmatch(r"(\d{1,9})|(\d{1,3}(?:[.,]\d{1,9})?) ?%", sample.strip()):
        share = Fraction(found[2].replace(",", ".")) / 100 if found[2] else None
        if share is None and int(found[1]):
            return min(rows, int(found[1]))
        if share and share <= 1:
            return math.ceil(rows * share)
    raise InputError(f"A sample is a number of rows or a share such as 10%, not {sample!r}.")
