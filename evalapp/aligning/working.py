"""Does one job of an alignment's run: it judges a row under a pin, or plans the next jobs.

The job that plans waits until all others have ended. It then adds more, and its own successor.
"""

from django.db import transaction

from evalapp.aligning.drafting import Drafter
from evalapp.aligning.models import Alignment, Draft
from evalapp.aligning.searching import Move, Search
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.measurement.recording import Recorder
from evalapp.judging.metrics.declaration import DEEPEVAL
from evalapp.judging.models import Job, Pin
from evalapp.judging.outcomes import Outcome
from evalapp.judging.pins.pricing import cost_at
from evalapp.judging.runs import scoring
from evalapp.judging.runs.jobs import finishing
from evalapp.judging.runs.pausing import reason_to_pause
from evalapp.judging.scores.reusing import stored_truths
from evalapp.work.celery import wake
from evalapp.work.outages import retry_on_outage
from evalapp.work.waiting import waits_for


def work_on(job: Job) -> None:
    """The setting ALIGNMENT_JOB names this function."""
    alignment = Alignment.objects.select_related("dataset", "original").get(run=job.run_id)
    alignment.run = job.run
    if job.pin:
        _judge_row(job, job.pin, alignment)
    else:
        _plan(job, alignment)


def _judge_row(job: Job, pin: Pin, alignment: Alignment) -> None:
    recorder = Recorder(scoring.case_of(job.row, pin), prompts=pin.prompts)
    if job.gold:
        claims = [item.claim for item in alignment.rows.get(row=job.row).items]
        recorder.gold = Findings(claims=claims, truths=_truths(job, alignment.original))
    scoring.score_with(job, pin, recorder)


def _truths(job: Job, original: Pin) -> list[str] | None:
    """The truths that DeepEval found for the original. No candidate changes that step."""
    if original.metric is None or original.metric.family != DEEPEVAL:
        return None
    of_original = job.run.jobs.filter(row=job.row, pin=original)
    findings = of_original.values_list("score__transcript__findings", flat=True).first() or {}
    return findings.get("truths") or stored_truths(job.row, original)


def _plan(job: Job, alignment: Alignment) -> None:
    waits_for("the next step to be planned")
    drafter = Drafter(alignment)
    _store(job, alignment, drafter, Search(alignment, drafter).decide())


@retry_on_outage
def _store(job: Job, alignment: Alignment, drafter: Drafter, move: Move) -> None:
    run, recorder = job.run, drafter.recorder
    cost = cost_at(run.judge, recorder.exchanges) if recorder.exchanges else None
    pause = reason_to_pause(job, Outcome.UNKNOWN, recorder)
    with finishing(job, cost, pause=pause):
        if recorder.exchanges:
            job.transcript = scoring.keep_transcript(recorder)
        if pause:
            return
        Draft.objects.bulk_create(drafter.new_drafts)
        move()
        alignment.warnings = list(dict.fromkeys(alignment.warnings))
        alignment.save()
        if not alignment.verdict:
            Job.objects.create(run=run, row=job.row, state=Job.State.BLOCKED)
            queued = run.jobs.filter(state=Job.State.QUEUED)[: run.concurrency].count()
            # This thread takes one of the jobs itself.
            transaction.on_commit(lambda: wake(queued - 1))
