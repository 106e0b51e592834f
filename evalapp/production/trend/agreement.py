"""Whether a pin still agrees with the labels: on a window's rows, and on all earlier ones."""

from collections import defaultdict
from typing import NamedTuple

from evalapp.comparison.analysis.plain_accuracy import LabelledRow, plain_accuracy
from evalapp.comparison.analysis.sections.accuracy import Accuracy
from evalapp.comparison.loading.bad_answers import rule_of
from evalapp.comparison.loading.grid import codes_of
from evalapp.comparison.loading.oracles import Reader, Reading, is_unpaired, oracle_name
from evalapp.comparison.loading.quoting import without_quoted
from evalapp.judging.models import Pin, Score
from evalapp.judging.scores.latest import usable_values
from evalapp.production.trend.window import Window
from evalapp.stats.figure import Figure, rate_difference
from labeling.annotation.labelling.queue import in_sample
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState


class Agreement(NamedTuple):
    oracle: str  # as it is called
    recent: Accuracy
    earlier: Accuracy
    drift: Figure  # of the bias
    reading: Reading
    in_prompts: int  # labelled rows that the pin's own prompts quote, and that are left out

    @property
    def is_unpaired(self) -> bool:
        return is_unpaired(self.reading.oracle)


def agreements(window: Window, pins: list[Pin], row_ids: set[int]) -> list[Agreement]:
    """Rows are sent on with equal chances, so these figures take no weights."""
    dataset = window.dataset
    states = RowState.objects.of(dataset).filter(in_sample(dataset), exclusion="")
    labelled, questions = [], {}
    columns = ("pk", "oracles", "verdicts", "row__question_digest")
    for pk, oracles, verdicts, question in states.exclude(oracles={}).values_list(*columns):
        labelled.append(LabelledRow(pk, oracles, verdicts))
        questions[pk] = question
    values: dict[int, dict[int, float | None]] = defaultdict(dict)
    not_earlier = set(row_ids)
    for batch in in_batches(questions):
        since = dataset.traces.filter(row__in=batch, started__gte=window.start)
        not_earlier.update(since.values_list("row", flat=True))
        scores = Score.objects.filter(row__in=batch, pin__in=pins)
        for pin_id, of_batch in usable_values(scores).items():
            values[pin_id] |= of_batch
    recent_rows = sorted(row for row in labelled if row.pk in row_ids)
    earlier_rows = sorted(row for row in labelled if row.pk not in not_earlier)
    reader, rule, found = Reader(dataset), rule_of(dataset), []
    for pin in pins:
        reading, of_pin = reader.read(pin), without_quoted(pin, values[pin.pk])
        recent, earlier = (
            plain_accuracy(rows, codes_of([questions[r.pk] for r in rows]), of_pin, reading, rule)
            for rows in (recent_rows, earlier_rows)
        )
        drift = rate_difference(recent.bias, earlier.bias)
        name = oracle_name(dataset, reading.oracle)
        in_prompts = len(values[pin.pk]) - len(of_pin)
        found.append(Agreement(name, recent, earlier, drift, reading, in_prompts))
    return found
