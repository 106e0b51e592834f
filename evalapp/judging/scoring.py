"""From a job to its score: reused if the same pin has seen the same text, else measured."""

from dataclasses import replace

from evalapp.judging import checking, jobs, pins, reusing
from evalapp.judging.connections import let_go
from evalapp.judging.endpoints import accounting
from evalapp.judging.endpoints.replies import Exchange, is_answered
from evalapp.judging.findings import Findings
from evalapp.judging.gold import claims_digest, gold_claims
from evalapp.judging.judges import endpoint_of
from evalapp.judging.measuring import FENCED, Measurement, lacking, measure
from evalapp.judging.metrics.declaration import asks_the_judge
from evalapp.judging.models import A_REFERENCE, Job, Judge, Pin, Run, Score, Transcript
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.judging.trace import Case, Trace
from evalapp.outages import patient
from labeling import sql
from labeling.annotation.ledger import load_one
from labeling.datasets.models import Row
from labeling.text.storable import make_storable

_NO_ORACLE = Measurement(
    Returned.ERROR, None, Outcome.MISSING_FIELD, "The row has no settled claims."
)


def score(job: Job, pin: Pin) -> None:
    run, trace = job.run, Trace(case_of(job.row), prompts=pin.prompts)
    if job.gold:
        if not (claims := gold_claims(load_one(run.dataset, job.row_id), pin)):
            return store(job, _NO_ORACLE, trace)
        trace.gold = replace(claims, truths=reusing.truths(job.row, pin))
    gold = claims_digest(trace.gold) if trace.gold else ""
    if not run.fresh and (stored := reusing.reusable(job.row, pin, gold)):
        return _reuse(job, stored)
    if pin.metric and (lack := lacking(pin.metric, pin.options, trace.case)):
        return store(job, lack, trace)
    if run.needs_check:
        checking.check(run)
        if not Job.objects.filter(pk=job.pk, pin=pin).exists():  # the check has changed its pin
            return jobs.release(job)
    metric = pins.verify(pin, run.judge, job.helper)
    trace.endpoint = endpoint_of(run.judge) if asks_the_judge(pin.options) else None
    trace.helper = endpoint_of(job.helper)
    if trace.endpoint and job.helper and job.helper.max_concurrency:
        trace.endpoint = replace(trace.endpoint, takes_turns=True)
    let_go()
    return store(job, measure(metric, pin.options, trace), trace)


def _reuse(job: Job, stored: Score) -> None:
    with jobs.finishing(job):
        job.score = reusing.as_latest(stored, job.row, job.run)
        job.outcome, job.reused = stored.outcome, True


def store(job: Job, measured: Measurement, trace: Trace) -> None:
    """It is paid for, so it waits for a database that is away."""
    cost = cost_of(job, trace.exchanges)
    _finish(job, measured, trace, cost, blockage(job, measured.outcome, trace))
    if job.run.max_cost is not None and cost is None and any(map(is_answered, trace.exchanges)):
        reason = "The provider does not report its tokens, so the cap cannot be held."
        jobs.halt(job.run, Run.State.PAUSED, f"{reason} Lift the cap to go on.")


@patient
def _finish(job: Job, measured: Measurement, trace: Trace, cost: float | None, pause: str) -> None:
    exchanges, row, pin = trace.exchanges, job.row, job.pin
    with jobs.finishing(job, cost, pause=pause):
        job.outcome = measured.outcome
        job.transcript = keep_transcript(trace, measured.error, measured.traceback)
        if pin:
            input_tokens, output_tokens = accounting.tokens(exchanges)
            version = reusing.reference_version(row, pin)
            score = Score(
                dataset_id=row.dataset_id,
                row=row,
                pin=pin,
                run_id=job.run_id,
                text_digest=reusing.text_digest(row, pin),
                gold=claims_digest(trace.gold or Findings()) if job.gold else "",
                reference_version=version,
                returned=measured.returned,
                value=measured.value,
                outcome=measured.outcome,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost=cost,
                fenced=measured.error.startswith(FENCED),
                seconds=measured.seconds,
                transcript=job.transcript,
                **make_storable(accounting.details(exchanges)),
            )
            (job.score,) = sql.insert([score])
            if version is not None and not row.reference.strip():
                job.waits_for = A_REFERENCE


def cost_of(job: Job, exchanges: list[Exchange]) -> float | None:
    """None if a price or a count is unknown, or if only local models were asked."""
    models = zip((job.run.judge, job.helper), accounting.by_model(exchanges), strict=True)
    costs = [
        judge.cost(*accounting.tokens(own))
        for judge, own in models
        if judge and judge.kind != Judge.Kind.LOCAL and (own or judge.price_in is not None)
    ]
    return None if not costs or None in costs else sum(filter(None, costs), 0.0)


@patient
def blockage(job: Job, outcome: Outcome, trace: Trace) -> str:
    """The reason to pause the run, if the provider has given one."""
    # After a resume and a good check the same refusal is this row's own, as from a firewall.
    if job.score and job.score.outcome == outcome == Outcome.AUTH and job.helper is None:
        return ""
    for call in trace.calls:
        judge = job.run.judge if call.endpoint is trace.endpoint else job.helper
        if judge and call.exchanges and (reason := checking.blockage(judge, call.exchanges[-1])):
            return str(make_storable(reason))
    return ""


def keep_transcript(trace: Trace, error: str = "", traceback: str = "") -> Transcript:
    fields = {
        "findings": trace.findings.as_json(),
        "exchanges": trace.exchanges,
        "error": error,
        "traceback": traceback,
    }
    return sql.insert([Transcript(**make_storable(fields))])[0]


def case_of(row: Row) -> Case:
    return Case(row.question, row.answer, row.contexts, row.reference)
