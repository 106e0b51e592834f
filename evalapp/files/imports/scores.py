"""Scores into and out of the row format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from evalapp.files.formats.records import ExternalScoreRecord, ScoredRow, ScoreRecord
from evalapp.files.imports.journal.entries import Taken
from evalapp.judging.endpoints import accounting
from evalapp.judging.measurement.measuring import FENCED
from evalapp.judging.models import Pin, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.judging.pins.defining import external_pin, stored_pin
from evalapp.judging.scores.gold import claims_digest
from evalapp.judging.scores.reusing import reference_version, text_digest
from labeling.datasets.models import Row
from labeling.text.storable import digest, make_storable

Json = dict[str, Any]


class ScoreIntake:
    def __init__(self) -> None:
        self._pins: dict[object, Pin] = {}

    def add(self, rows: Sequence[tuple[Row, ScoredRow]]) -> Taken:
        """Store the scores that these rows do not have yet."""
        rows = [(row, record) for row, record in rows if record.scores or record.external_scores]
        stored = Score.objects.filter(row__in=[row.pk for row, _ in rows])
        by_time, latest_ids, latest_values = {}, {}, {}
        columns = ("pk", "row", "pin", "created", "value")
        for pk, row_id, pin_id, time, value in stored.values_list(*columns):
            by_time[row_id, pin_id, time] = pk
            latest_ids[row_id, pin_id], latest_values[row_id, pin_id] = pk, value
        scores, taken = [], Taken()
        for row, record in rows:
            given = [self._external(row, external) for external in record.external_scores]
            last = {score.pin_id: score for score in given}
            for score in given:
                key, is_last = (row.pk, score.pin_id), score is last[score.pin_id]
                if key not in latest_ids or (is_last and latest_values[key] != score.value):
                    scores.append(score)
                elif is_last:
                    taken.repeated[row.pk].append(latest_ids[key])
            for measured in record.scores:
                if known := by_time.get((row.pk, self._pin(measured).pk, measured.time)):
                    taken.repeated[row.pk].append(known)
                else:
                    scores.append(self._measured(row, measured))
        Transcript.objects.bulk_create(score.transcript for score in scores if score.transcript)
        for score in Score.objects.bulk_create(scores):
            taken.added[score.row_id].append(score.pk)
        return taken

    def _pin(self, record: ScoreRecord) -> Pin:
        if (key := digest(record.definition)) not in self._pins:
            self._pins[key] = stored_pin(record.definition, record.spec, record.judge)
        return self._pins[key]

    def _external(self, row: Row, record: ExternalScoreRecord) -> Score:
        if (key := (record.name, record.metric)) not in self._pins:
            self._pins[key] = external_pin(*key)
        is_nan = record.value is None
        return Score(
            dataset_id=row.dataset_id,
            row_id=row.pk,
            pin=self._pins[key],
            returned=Returned.NAN if is_nan else Returned.NUMBER,
            value=record.value,
            outcome=Outcome.UNKNOWN if is_nan else Outcome.SCORED,
            imported=True,
        )

    def _measured(self, row: Row, record: ScoreRecord) -> Score:
        pin = self._pin(record)
        transcript = Transcript(
            findings=make_storable(record.findings.as_json()),
            exchanges=make_storable(record.exchanges),
            error=record.error,
            traceback=record.traceback,
        )
        version = present = reference_version(row, pin)
        if record.reference_version is not None:
            version = record.reference_version
        details = accounting.details(transcript.exchanges)
        if record.reused:  # its exchanges were counted where they took place
            details = {name: details[name] for name in ("judge_model", "helper_model")}
        return Score(
            dataset_id=row.dataset_id,
            row_id=row.pk,
            pin=pin,
            text_digest=text_digest(row, pin) if version == present else "",
            gold=claims_digest(record.findings) if record.gold else "",
            reference_version=version,
            fenced=record.error.startswith(FENCED),
            **details,
            input_tokens=record.tokens.input,
            output_tokens=record.tokens.output,
            imported=True,
            transcript=transcript,
            created=record.time,
            **record.model_dump(
                include={"returned", "value", "outcome", "cost", "seconds", "reused"}
            ),
        )


def extract_scores(row_ids: Iterable[int]) -> dict[int, dict[str, list[Json]]]:
    """Every score of one batch of rows, oldest first."""
    rows: dict[int, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    scores = Score.objects.filter(row__in=row_ids).select_related("transcript")
    for score in scores.prefetch_related("pin"):
        if score.pin.is_external:
            named = {key: score.pin.definition[key] for key in ("name", "metric")}
            rows[score.row_id]["external_scores"].append(named | {"value": score.value})
        else:
            rows[score.row_id]["scores"].append(_measured(score))
    return rows


def _measured(score: Score) -> Json:
    pin, transcript = score.pin, score.transcript or Transcript()
    return {
        "pin": pin.short,
        "spec": pin.spec,
        "judge": pin.judge,
        "definition": pin.definition,
        "returned": score.returned,
        "value": score.value,
        "outcome": score.outcome,
        "tokens": {"input": score.input_tokens, "output": score.output_tokens},
        "cost": score.cost,
        "seconds": score.seconds,
        "reused": score.reused,
        "gold": bool(score.gold),
        "reference_version": score.reference_version,
        "time": score.created.isoformat(),
        "findings": transcript.findings,
        "error": transcript.error,
        "traceback": transcript.traceback,
        "exchanges": transcript.exchanges,
    }
