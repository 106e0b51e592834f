"""A push: the server checks every batch first, and then stores each as one import.

The checks also give what makes the batches read as one file: a survey of all columns, and each
row's fingerprint, by which a repeated row is counted across batches.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from evalapp_client.batching import Batch, encode, in_batches
from evalapp_client.connection import Connection, Json
from evalapp_client.errors import ApiError, EvalappError, Fault, PushError
from evalapp_client.progress import Progress
from evalapp_client.sources import rows_in
from evalapp_client.waiting import Pauses

BATCH_ROWS = 1000
BATCH_BYTES = 4_000_000

_BUSY = 409
_TOO_LARGE = 413
_SERVER_FAILURE = 500
_ROW_AND_FIELD = re.compile(r"rows\[(\d+)\]\.?(.*)", re.DOTALL)
_WARNING_AND_COUNT = re.compile(r"(.+) \(([\d,]+) rows?(?::[^()]*)?\)\.", re.DOTALL)


@dataclass
class Pushed:
    """What a push did. A conversation makes a row for each of its answers."""

    added: int = 0
    updated: int = 0
    """Stored rows that gained labels, scores, tags or a reference."""
    unchanged: int = 0
    warnings: list[str] = field(default_factory=list)
    imports: list[int] = field(default_factory=list)
    """The number of each batch's import, by which it can be undone."""

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged."


class Push:
    def __init__(
        self, connection: Connection, rows_path: str, how_to_read: Json, progress: Progress
    ) -> None:
        self._connection = connection
        self._rows_path = rows_path
        self._how_to_read = how_to_read
        self._progress = progress

    def send(self, given: object, how_to_store: Json, max_rows: int, max_bytes: int) -> Pushed:
        pushed = Pushed()
        rows = rows_in(given, self._how_to_read["roles"], pushed.warnings)
        id_column = str(self._how_to_read["map"].get("id", "id"))
        batches = in_batches(encode(rows, id_column, pushed.warnings), max_rows, max_bytes)
        survey, earlier_copies = self._check(batches)
        for batch, copies in zip(batches, earlier_copies, strict=True):
            self._progress.show(f"Stored {batch.first_index:,} of {batches[-1].end_index:,} rows.")
            options = how_to_store | {"survey": survey, "earlier_copies": copies}
            self._store(batch, self._how_to_read | options, pushed)
        pushed.warnings = _joined(pushed.warnings)
        return pushed

    def _check(self, batches: list[Batch]) -> tuple[Json | None, list[dict[str, int]]]:
        """The survey of all rows, and for each batch how often its rows have come before it."""
        survey = None
        seen: Counter[str] = Counter()
        earlier_copies = []
        for batch in batches:
            self._progress.show(f"Checked {batch.first_index:,} of {batches[-1].end_index:,} rows.")
            body = batch.body(self._how_to_read | {"survey": survey})
            try:
                checked = self._connection.post(f"{self._rows_path}/check", body, can_repeat=True)
            except EvalappError as error:
                raise PushError(_faults_of(error, batch)) from error
            survey, fingerprints = checked["survey"], checked["fingerprints"]
            earlier_copies.append({key: seen[key] for key in fingerprints if key in seen})
            seen.update(fingerprints)
        return survey, earlier_copies

    def _store(self, batch: Batch, options: Json, pushed: Pushed) -> None:
        repeats_before = self._connection.repeats
        try:
            stored = self._post_when_free(batch.body(options))
        except EvalappError as error:
            was_refused = isinstance(error, ApiError) and error.status < _SERVER_FAILURE
            is_certain = was_refused and self._connection.repeats == repeats_before
            in_doubt = 0 if is_certain else len(batch.rows)
            raise PushError(_faults_of(error, batch), batch.first_index, in_doubt) from error
        pushed.added += stored["added"]
        pushed.updated += stored["updated"]
        pushed.unchanged += stored["unchanged"]
        pushed.warnings += stored["warnings"]
        pushed.imports.append(stored["import_id"])
        if self._connection.repeats > repeats_before and stored["unchanged"]:
            pushed.warnings.append(
                "A reply was lost and its batch was sent again, so new rows may count as unchanged."
            )

    def _post_when_free(self, body: bytes) -> Json:
        pauses = Pauses(timeout=None)
        while True:
            try:
                stored: Json = self._connection.post(
                    f"{self._rows_path}/batch", body, can_repeat=True
                )
            except ApiError as error:
                if error.status != _BUSY:
                    raise
                status = "Waiting for another import into this dataset to end."
                self._progress.show(status)
                pauses.take(status)
            else:
                return stored


def _faults_of(error: EvalappError, batch: Batch) -> list[Fault]:
    if not isinstance(error, ApiError):
        return [Fault(str(error))]
    if error.status == _TOO_LARGE and len(batch.rows) == 1:
        return [Fault(f"is too large, with {batch.size:,} bytes. {error}", row=batch.first_index)]
    if error.status == _TOO_LARGE:
        return [Fault(f"{batch.size:,} bytes were too many. Give a lower `batch_bytes`. {error}")]
    return [_placed_among_all_rows(fault, batch) for fault in error.faults]


def _placed_among_all_rows(fault: Fault, batch: Batch) -> Fault:
    if in_row := _ROW_AND_FIELD.fullmatch(fault.field or ""):
        return Fault(fault.message, in_row[2] or None, batch.first_index + int(in_row[1]))
    return fault


def _joined(warnings: list[str]) -> list[str]:
    """A warning that several batches have given is said once, with the sum of their rows."""
    counts_by_text: dict[str, list[int]] = defaultdict(list)
    first_by_text: dict[str, str] = {}
    for warning in warnings:
        counted = _WARNING_AND_COUNT.fullmatch(warning)
        text = counted[1] if counted else warning
        first_by_text.setdefault(text, warning)
        if counted:
            counts_by_text[text].append(int(counted[2].replace(",", "")))
    return [
        f"{text} ({sum(counts_by_text[text]):,} rows)." if len(counts_by_text[text]) > 1 else first
        for text, first in first_by_text.items()
    ]
