"""From a job to its score: reused if the same pin has seen the same text, else measured."""

from copy import copy

from django.db.models import Q
from django.utils import timezone

from evalapp.judging import environment, pins
from evalapp.judging.exchanges import Endpoint
from evalapp.judging.jobs import finishing
from evalapp.judging.measuring import Measurement, measure
from evalapp.judging.models import Job, Judge, Pin, Score, Transcript
from evalapp.judging.outcomes import REUSABLE, CannotRun
from evalapp.judging.replies import tokens
from evalapp.judging.trace import Case, Trace
from labeling.datasets.models import Row
from labeling.text.storable import digest, make_storable


def score(job: Job, pin: Pin) -> None:
    judge = job.run.judge
    if not job.run.fresh and (stored := _reusable(job.row, pin)):
        with finishing(job):
            job.score = _as_latest(stored, job.row)
            job.outcome, job.reused = stored.outcome, True
        return
    metric = pins.verify(pin, judge)
    trace = Trace(case_of(job.row), endpoint_of(judge))
    store(job, measure(metric, pin.options, trace), trace)


def store(job: Job, measured: Measurement, trace: Trace) -> None:
    with finishing(job):
        job.outcome = measured.outcome
        job.transcript = keep_transcript(trace, measured.error, measured.traceback)
        if job.pin:
            input_tokens, output_tokens = tokens(trace.exchanges)
            job.score = Score.objects.create(
                dataset_id=job.row.dataset_id,
                row=job.row,
                pin=job.pin,
                text_digest=text_digest(job.row, job.pin),
                returned=measured.returned,
                value=measured.value,
                outcome=measured.outcome,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost=job.run.judge.cost(input_tokens, output_tokens),
                seconds=measured.seconds,
                transcript=job.transcript,
            )


def keep_transcript(trace: Trace, error: str = "", traceback: str = "") -> Transcript:
    fields = {
        "findings": trace.findings.as_json(),
        "exchanges": trace.exchanges,
        "error": error,
        "traceback": traceback,
    }
    return Transcript.objects.create(**make_storable(fields))


def case_of(row: Row) -> Case:
    return Case(row.question, row.answer, row.contexts)


def text_digest(row: Row, pin: Pin) -> str:
    """Of just the fields that the metric reads."""
    return digest(*(getattr(row, name) for name in pin.metric.needs)) if pin.metric else ""


def endpoint_of(judge: Judge) -> Endpoint | None:
    if judge.kind == Judge.Kind.LOCAL:
        return None
    key = environment.variable(judge.api_key_env).strip() if judge.api_key_env else ""
    if judge.api_key_env and not (key and key.isascii() and key.isprintable()):
        raise CannotRun(
            f"The worker has no usable key in {judge.api_key_env}, where the judge {judge} keeps "
            "it. Set the variable where the worker starts, then resume the run."
        )
    replies = judge.replies if judge.kind == Judge.Kind.RECORDING else None
    return Endpoint(judge.base_url, judge.model, judge.timeout, key, replies)


def _reusable(row: Row, pin: Pin) -> Score | None:
    # Anyone can write a score into a file, so an imported one stays in its own dataset.
    trusted = Q(imported=False) | Q(dataset_id=row.dataset_id)
    stored = pin.scores.filter(trusted, text_digest=text_digest(row, pin), outcome__in=REUSABLE)
    return stored.filter(row=row).last() or stored.last()


def _as_latest(stored: Score, row: Row) -> Score:
    """The score itself if the row already shows it, else a copy that cost nothing."""
    if stored == row.scores.filter(pin_id=stored.pin_id).last():
        return stored
    again = copy(stored)
    again.pk, again.row, again.dataset_id, again.created = None, row, row.dataset_id, timezone.now()
    again.reused, again.input_tokens, again.output_tokens, again.seconds = True, 0, 0, 0
    again.cost = None if stored.cost is None else 0
    again.save(force_insert=True)
    return again
