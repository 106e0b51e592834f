"""Chooses the rows of a run, by filters and by a sample that can be drawn again."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from itertools import compress
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Func, Q, QuerySet, TextField

from evalapp.judging.pins.defining import Choice
from labeling.annotation.leading.searching import RowFilter
from labeling.annotation.models import RowState, Stage
from labeling.datasets.access import check_version
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError, blaming
from labeling.text.storable import digest

FILTERS = tuple(RowFilter.base_fields)
SOURCES = "sources"  # in `RowsLacking`, for the rows with neither chunks nor tools' results
RowsLacking = dict[str, set[int]]  # by field: the ids of the rows in which it is empty


class _RoleAt(Func):
    """The role of a row's first (0) or last (-1) message, or an empty text if it has none."""

    output_field = TextField()
    template = "COALESCE(%(expressions)s -> %(place)d ->> 'role', '')"

    def __init__(self, place: int) -> None:
        super().__init__("unscored_context", place=place)

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        place = "#-1" if self.extra["place"] == -1 else "0"
        template = f"COALESCE(JSON_EXTRACT(%(expressions)s, '$[{place}].role'), '')"
        return self.as_sql(compiler, connection, template=template)


def select_rows(
    dataset: Dataset,
    *,
    labelled: bool = False,
    filters: Mapping[str, str] | None = None,
    sample: str = "",
    seed: int = 0,
) -> list[int]:
    """The ids of the rows in the order of import. Excluded rows are never chosen."""
    filters = filters or {}
    states = filter_states(dataset, filters).exclude(stage=Stage.EXCLUDED)
    if labelled:
        states = states.exclude(oracles={})
    if not states.exists():
        with_oracle = " that have an oracle" if labelled else ""
        fitting = " that fit the filter" if any(filters.values()) else ""
        raise InputError(f"There are no rows{with_oracle}{fitting} to run on.")
    if not sample.strip():
        return list(states.values_list("pk", flat=True))
    # The order comes from each row's text, so a larger sample holds the smaller one, anywhere.
    drawn = sorted(states.values_list("pk", "row__digest"), key=lambda row: digest(seed, row[1]))
    with blaming("sample"):
        return sorted(pk for pk, _ in drawn[: sample_size(sample, len(drawn))])


def filter_states(dataset: Dataset, filters: Mapping[str, str]) -> QuerySet[RowState]:
    if unknown := set(filters) - set(FILTERS):
        raise InputError(f"There is no filter {min(unknown)!r}. There are: {', '.join(FILTERS)}.")
    if filters.get("rag_version"):
        with blaming("rag_version"):
            check_version(dataset, filters["rag_version"])
    form = RowFilter(dataset, dict(filters))
    for name, errors in form.errors.items():
        raise InputError(f"The filter {name}: {errors[0]}").at(name)
    return form.states()


def rows_without_a_field(lacking: RowsLacking, choice: Choice) -> dict[str, set[int]]:
    """By each field that the choice reads. For some choices a tool's result will do as a chunk."""
    return {
        name: lacking[SOURCES if name == "contexts" and choice.tool_results else name]
        for name in choice.metric.required(choice.options)
    }


def rows_lacking(dataset: Dataset) -> RowsLacking:
    """Covers every field that a metric may read. It goes through all rows of the dataset."""
    return lacking_among(Row.objects.of(dataset))


def lacking_among(rows: QuerySet[Row]) -> RowsLacking:
    is_empty = {
        "answer": Q(answer=""),
        "reference": Q(reference=""),
        "contexts": Q(contexts=[]),
        SOURCES: Q(contexts=[], has_tool_results=False),
        "earlier_turns": Q(first_role__in=("", "tool")),
        "tool_calls": ~Q(last_role="tool"),
        "expected_calls": Q(expected_tools__isnull=True),
        "expected_arguments": Q(expected_tools__isnull=True)
        | ~Q(expected_tools__icontains='"arguments":'),
    }
    rows = rows.alias(first_role=_RoleAt(0), last_role=_RoleAt(-1))
    flags = [ExpressionWrapper(condition, BooleanField()) for condition in is_empty.values()]
    lacking: RowsLacking = {name: set() for name in ("question", *is_empty)}
    for row_id, *are_empty in rows.values_list("pk", *flags).iterator():
        for name in compress(is_empty, are_empty):
            lacking[name].add(row_id)
    return lacking


def sample_size(sample: str, rows: int) -> int:
    """From a count, or a share such as `10%`, which is rounded up."""
    text = sample.strip()
    if re.fullmatch(r"\d{1,9}", text) and int(text) > 0:
        return min(rows, int(text))
    if percent := re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,9})?) ?%", text):
        share = Fraction(percent[1].replace(",", ".")) / 100
        if 0 < share <= 1:
            return math.ceil(rows * share)
    raise InputError(f"A sample is a number of rows or a share such as 10%, not {sample!r}.")
