"""Scores into and out of the row format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from evalapp.files.records import ExternalScoreRecord, ScoredRow, ScoreRecord
from evalapp.judging.endpoints import accounting
from evalapp.judging.gold import claims_digest
from evalapp.judging.measuring import FENCED
from evalapp.judging.models import Pin, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.judging.pins import external_pin, stored_pin
from evalapp.judging.reusing import reference_version, text_digest
from labeling.datasets.models import Row
from labeling.text.storable import digest, make_storable

Json = dict[str, Any]


class ScoreIntake:
    def __init__(self) -> None:
        self._pins: dict[object, Pin] = {}
        self.last_added: list[int] = []  # the ids of the scores that `add` last stored

    def add(self, rows: Sequence[tuple[Row, ScoredRow]]) -> set[int]:
        """Store the scores that these rows do not have yet, and say which rows got any."""
        rows = [(row, record) for row, record in rows if record.scores or record.external_scores]
        stored = Score.objects.filter(row__in=[row.pk for row, _ in rows])
        times, latest = set(), {}
        for row_id, pin_id, time, value in stored.values_list("row", "pin", "created", "value"):
            times.add((row_id, pin_id, time))
            latest[row_id, pin_id] = value
        scores = []
        for row, record in rows:
            given = [self._external(row, one) for one in record.external_scores]
            last = {score.pin_id: score for score in given}
            for score in given:
                key = row.pk, score.pin_id
                if key not in latest or (
                    score is last[score.pin_id] and latest[key] != score.value
                ):
                    scores.append(score)
            for one in record.scores:
                if (row.pk, self._pin(one).pk, one.time) not in times:
                    scores.append(self._measured(row, one))
        Transcript.objects.bulk_create(score.transcript for score in scores if score.transcript)
        self.last_added = [score.pk for score in Score.objects.bulk_create(scores)]
        return {score.row_id for score in scores}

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
