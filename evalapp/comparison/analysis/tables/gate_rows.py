"""Each pin's scores on all of a dataset's rows, as a gate finds them whatever scope is shown."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.storage.packing import Texts, numbered
from evalapp.comparison.analysis.tables.columns import Tables
from evalapp.comparison.loading.grid import OUTCOMES
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from evalapp.judging.runs.selecting import SOURCES
from evalapp.stats.figure import Floats, Ints, Mask, only


@dataclass(frozen=True)
class GateRows:
    rows: Ints  # the ids of those that are not excluded
    version_names: Texts  # in the order of import
    versions: Ints  # for each row, an index into those names
    pins: Ints  # their ids
    # For each pin, a line with a place for each row.
    scores: Floats  # NaN without a usable one
    is_tried: Mask
    lacks_a_field: Mask  # that the pin's metric reads

    def line_of(self, pin: Pin) -> int:
        return int(np.flatnonzero(self.pins == pin.pk)[0])


def gate_rows_of(tables: Tables, pins: list[Pin]) -> GateRows:
    rows, scores = tables.rows, tables.scores
    names, versions = numbered(rows.rag_version)
    shape = (len(pins), len(rows.row))
    gate_rows = GateRows(
        rows=rows.row,
        version_names=np.array(names, object),
        versions=versions,
        pins=np.array([pin.pk for pin in pins], int),
        scores=np.full(shape, np.nan),
        is_tried=np.zeros(shape, bool),
        lacks_a_field=np.zeros(shape, bool),
    )
    usable = only(scores.outcome == OUTCOMES.index(Outcome.SCORED), scores.number)
    lists_of_lacking, list_of_row = numbered(rows.lacking)
    for line, pin in enumerate(pins):
        of_pin = scores.pin == pin.pk
        places = np.searchsorted(rows.row, scores.row[of_pin])
        gate_rows.scores[line, places] = usable[of_pin]
        gate_rows.is_tried[line, places] = True
        needed = _fields_read_by(pin)
        lacks = [not needed.isdisjoint(lacking.split()) for lacking in lists_of_lacking]
        gate_rows.lacks_a_field[line] = np.array(lacks, bool)[list_of_row]
    return gate_rows


def _fields_read_by(pin: Pin) -> set[str]:
    fields = pin.metric.required(pin.options) if pin.metric else ()
    return {SOURCES if name == "contexts" and pin.reads_tool_results else name for name in fields}
