"""Scores as the row format reads and writes them.

A *measured* score was made by evalapp, and comes with its pin and transcript. An *external* score
is a bare number from another tool.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from evalapp.files.formats.records import ExternalScoreRecord, ScoredRow, ScoreRecord
from evalapp.files.imports.journal.entries import RecordIds
from evalapp.judging.endpoints import accounting
from evalapp.judging.measurement.measuring import failed_on_fence
from evalapp.judging.models import Pin, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.judging.pins.defining import external_pin, stored_pin
from evalapp.judging.pins.prompts import spec_with_own_number
from evalapp.judging.scores.gold import claims_digest
from evalapp.judging.scores.reusing import reference_version, text_digest
from labeling import sql
from labeling.datasets.models import Import, Row
from labeling.text.storable import Json, digest, make_storable


class _StoredScores:
    """The scores that a batch of rows has, to tell which of a file's scores are repeats.

    This is not the rule of which score counts. A repeat is a repeat even of an outdated score.
    """

    def __init__(self, row_ids: list[int], *, with_times: bool) -> None:
        # Both keys begin with the ids of the row and the pin.
        self.ids_by_time: dict[tuple[int, int, datetime], int] = {}
        self.last_by_pin: dict[tuple[int, int], tuple[int, float | None]] = {}  # its id and value
        if not row_ids:
            return
        scores = Score.objects.filter(row__in=row_ids)  # the oldest first
        for pk, row_id, pin_id, value in scores.values_list("pk", "row", "pin", "value"):
            self.last_by_pin[row_id, pin_id] = (pk, value)
        if with_times:
            for pk, row_id, pin_id, time in scores.values_list("pk", "row", "pin", "created"):
                self.ids_by_time[row_id, pin_id, time] = pk


class _ExternalScore(NamedTuple):
    row_id: int
    pin_id: int
    value: float | None


class ScoreIntake:
    """Stores the scores of one import, batch by batch, and looks each pin up only once."""

    def __init__(self, imported_by: Import) -> None:
        self._imported_by = imported_by
        self._pins: dict[str, Pin] = {}  # by the digest of the definition
        self._external_pin_ids: dict[tuple[str, str], int] = {}  # by name and metric

    def add(self, rows: Sequence[tuple[Row, ScoredRow]]) -> RecordIds:
        """Stores the scores that these rows do not have yet."""
        rows = [(row, record) for row, record in rows if record.scores or record.external_scores]
        import_id = self._imported_by.pk
        stored = _StoredScores(
            [row.pk for row, _ in rows if row.imported_by_id != import_id],
            with_times=any(record.scores for _, record in rows),
        )
        score_ids = RecordIds()
        self._add_external(rows, stored, score_ids)
        self._add_measured(rows, stored, score_ids)
        return score_ids

    def _add_external(
        self, rows: Sequence[tuple[Row, ScoredRow]], stored: _StoredScores, score_ids: RecordIds
    ) -> None:
        new: list[_ExternalScore] = []
        for row, record in rows:
            row_id = row.pk
            in_file = [
                _ExternalScore(row_id, self._external_pin_id(score), score.value)
                for score in record.external_scores
            ]
            # An external score has no time, so only the file's last value of a pin can be news.
            last_in_file = {score.pin_id: score for score in in_file}
            for score in in_file:
                last_stored = stored.last_by_pin.get((row_id, score.pin_id))
                if last_stored is None:
                    new.append(score)
                elif score is last_in_file[score.pin_id]:
                    stored_id, stored_value = last_stored
                    if stored_value == score.value:
                        score_ids.repeated[row_id].append(stored_id)
                    else:
                        new.append(score)
        if not new:
            return
        row_ids, pin_ids, values = zip(*new, strict=True)
        columns = {
            "dataset_id": [self._imported_by.dataset_id] * len(new),
            "row_id": row_ids,
            "pin_id": pin_ids,
            "value": values,
            "returned": [Returned.NAN if value is None else Returned.NUMBER for value in values],
            "outcome": [Outcome.UNKNOWN if value is None else Outcome.SCORED for value in values],
            "imported": [True] * len(new),
        }
        for row_id, pk in zip(row_ids, sql.Insertion(Score, columns).run(), strict=True):
            score_ids.added[row_id].append(pk)

    def _add_measured(
        self, rows: Sequence[tuple[Row, ScoredRow]], stored: _StoredScores, score_ids: RecordIds
    ) -> None:
        new = []
        for row, record in rows:
            for measured in record.scores:
                pin = self._pin_of(measured)
                if stored_id := stored.ids_by_time.get((row.pk, pin.pk, measured.time)):
                    score_ids.repeated[row.pk].append(stored_id)
                else:
                    new.append((row, pin, measured))
        transcripts = sql.insert(_transcript(measured) for _, _, measured in new)
        scores = sql.insert(
            _measured_score(row, pin, measured, transcript)
            for (row, pin, measured), transcript in zip(new, transcripts, strict=True)
        )
        for score in scores:
            score_ids.added[score.row_id].append(score.pk)

    def _pin_of(self, record: ScoreRecord) -> Pin:
        key = digest(record.definition)
        if key not in self._pins:
            self._pins[key] = stored_pin(record.definition, record.spec, record.judge)
        return self._pins[key]

    def _external_pin_id(self, record: ExternalScoreRecord) -> int:
        key = (record.name, record.metric)
        if key not in self._external_pin_ids:
            self._external_pin_ids[key] = external_pin(record.name, record.metric).pk
        return self._external_pin_ids[key]


def _transcript(record: ScoreRecord) -> Transcript:
    return sql.build(
        Transcript,
        findings=make_storable(record.findings.as_json()),
        exchanges=make_storable(record.exchanges),
        error=record.error,
        traceback=record.traceback,
    )


def _measured_score(row: Row, pin: Pin, record: ScoreRecord, transcript: Transcript) -> Score:
    version = present_version = reference_version(row, pin)
    if record.reference_version is not None:
        version = record.reference_version
    details = accounting.detail_columns(transcript.exchanges)
    if record.reused:  # Its requests are counted on the score that first made them.
        details = {name: details[name] for name in ("judge_model", "helper_model")}
    return sql.build(
        Score,
        dataset_id=row.dataset_id,
        row_id=row.pk,
        pin_id=pin.pk,
        text_digest=text_digest(row, pin) if version == present_version else "",
        gold=claims_digest(record.findings) if record.gold else "",
        reference_version=version,
        returned=record.returned,
        value=record.value,
        outcome=record.outcome,
        input_tokens=record.tokens.input,
        output_tokens=record.tokens.output,
        cost=record.cost,
        fenced=failed_on_fence(record.error),
        seconds=record.seconds,
        reused=record.reused,
        imported=True,
        transcript_id=transcript.pk,
        created=record.time,
        **details,
    )


def extract_scores(row_ids: Iterable[int]) -> dict[int, dict[str, list[Json]]]:
    """The keys to add to each exported row, by row id. They hold every score, the oldest first."""
    keys_by_row: dict[int, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    scores = Score.objects.filter(row__in=row_ids).select_related("transcript")
    specs: dict[int, str] = {}  # by the id of the pin
    for score in scores.prefetch_related("pin", "dataset"):
        if score.pin.is_external:
            identity = {key: score.pin.definition[key] for key in ("name", "metric")}
            keys_by_row[score.row_id]["external_scores"].append(identity | {"value": score.value})
        else:
            if score.pin_id not in specs:
                specs[score.pin_id] = spec_with_own_number(score.dataset, score.pin)
            measured = _measured_as_json(score, specs[score.pin_id])
            keys_by_row[score.row_id]["scores"].append(measured)
    return keys_by_row


def _measured_as_json(score: Score, spec: str) -> Json:
    pin, transcript = score.pin, score.transcript or Transcript()
    return {
        "pin": pin.short,
        "spec": spec,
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
