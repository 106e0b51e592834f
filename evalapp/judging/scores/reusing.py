"""Finds a stored score of the same pin and text, so that a run need not ask the judge again."""

from typing import Final

from evalapp.judging.models import Pin, Run, Score
from evalapp.judging.outcomes import REUSABLE
from evalapp.judging.pins.defining import digest_without_tool_results
from evalapp.judging.scores.latest import latest_ids, latest_scores
from labeling import sql
from labeling.datasets.models import Row
from labeling.text.storable import digest

_SAME_TEXT: Final = "pin_id = %s AND text_digest = %s ORDER BY created, id"
_SAME_TEXT_BY_DIGEST: Final = (
    "pin_id = (SELECT id FROM judging_pin WHERE digest = %s) AND text_digest = %s "
    "ORDER BY created, id"
)


def text_digest(row: Row, pin: Pin) -> str:
    """The digest of just the fields that the metric reads."""
    if not pin.metric:
        return ""
    context = row.context_for_judge(with_tool_results=pin.reads_tool_results)
    return digest(*(context if name == "contexts" else getattr(row, name) for name in _fields(pin)))


def reference_version(row: Row, pin: Pin) -> int | None:
    return row.reference_version if "reference" in _fields(pin) else None


def find_reusable(row: Row, pin: Pin, gold: str) -> Score | None:
    """The newest reusable score of this text. The row's own scores come before other rows'."""
    text = text_digest(row, pin)
    found = _best_of(sql.select(Score, _SAME_TEXT, pin.pk, text), row, gold)
    if found is None and pin.reads_tool_results and not row.has_tool_results:
        plain_pin = digest_without_tool_results(pin.definition)
        found = _best_of(sql.select(Score, _SAME_TEXT_BY_DIGEST, plain_pin, text), row, gold)
    return found


def _best_of(scores: list[Score], row: Row, gold: str) -> Score | None:
    candidates = []
    for score in scores:
        # Anyone can write a score into a file, so an imported one stays in its own dataset.
        is_trusted = not score.imported or score.dataset_id == row.dataset_id
        if is_trusted and score.gold == gold and score.outcome in REUSABLE:
            candidates.append(score)
    of_this_row = [score for score in candidates if score.row_id == row.pk]
    return (of_this_row or candidates)[-1] if candidates else None


def as_latest(stored: Score, row: Row, pin: Pin, run: Run) -> Score:
    """The score itself if the row already shows it, else a copy that cost nothing."""
    if run.aligns and (stored.row_id, stored.pin_id) == (row.pk, pin.pk):
        return stored
    if stored.pk in latest_ids(row.scores.filter(pin=pin), gold=bool(stored.gold)):
        return stored
    version = None if stored.reference_version is None else row.reference_version
    return Score.objects.create(
        dataset_id=row.dataset_id,
        row=row,
        run=run,
        reference_version=version,
        transcript_id=stored.transcript_id,
        reused=True,
        input_tokens=0,
        output_tokens=0,
        cost=None if stored.cost is None else 0,
        seconds=0,
        judge_model=stored.judge_model,
        helper_model=stored.helper_model,
        pin=pin,
        text_digest=stored.text_digest,
        gold=stored.gold,
        returned=stored.returned,
        value=stored.value,
        outcome=stored.outcome,
        imported=stored.imported,
        is_trial=run.aligns,
    )


def stored_truths(row: Row, pin: Pin) -> list[str] | None:
    """The truths that DeepEval extracted for the row's ordinary score."""
    latest = latest_scores(row.scores.filter(pin=pin), "transcript__findings")
    (findings,) = latest[pin.pk].get(row.pk, (None,))
    return findings.get("truths") if findings else None


def _fields(pin: Pin) -> tuple[str, ...]:
    return pin.metric.fields(pin.options) if pin.metric else ()
