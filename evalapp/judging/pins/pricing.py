"""Works out what exchanges cost, also for runs that were made before their judge had prices."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Q

from evalapp.judging.endpoints import accounting
from evalapp.judging.endpoints.replies import Exchange, dig
from evalapp.judging.models import Job, Judge, Pin, Run, Score
from evalapp.judging.pins.judges import is_the_model
from labeling.annotation.labels.ledger import in_batches


def cost_at(judge: Judge, exchanges: Sequence[Exchange]) -> float | None:
    """The cost at one model's prices. None if a price or a count is unknown."""
    input_tokens, output_tokens = accounting.tokens(exchanges)
    return judge.cost(input_tokens, output_tokens, accounting.cached_tokens(exchanges))


def cost_of(judge: Judge, helper: Judge | None, exchanges: Sequence[Exchange]) -> float | None:
    """None if a price or a count is unknown, or if only local models were asked."""
    costs = []
    for model, of_model in zip((judge, helper), accounting.split_by_model(exchanges), strict=True):
        if model is None or model.kind == Judge.Kind.LOCAL:
            continue
        if of_model or model.price_in is not None:
            costs.append(cost_at(model, of_model))
    return total_cost(costs) if costs else None


def total_cost(costs: Sequence[float | None]) -> float | None:
    """None if any of them is unknown."""
    return None if None in costs else sum(filter(None, costs), 0.0)


def price_runs_of(judge: Judge) -> None:
    """Gives its earlier scores a cost where they have none. A known cost is never changed."""
    if judge.price_in is not None:
        helped = Job.objects.filter(helper=judge).values("run")
        runs = Run.objects.filter(Q(judge=judge) | Q(pk__in=helped))
        for run_id in runs.order_by("pk").values_list("pk", flat=True):
            price_run(run_id)


def price_run(run_id: int) -> None:
    run = Run.objects.select_related("judge").get(pk=run_id)
    if run.judge.price_in is not None and not (run.spent or run.paid_jobs):
        _price_checks_and_drafts(run)
    unpriced = run.scores_with_trials.filter(cost=None, reused=False, input_tokens__isnull=False)
    for pin in Pin.objects.filter(pk__in=unpriced.values("pin")):
        job = run.jobs.filter(pin=pin).select_related("helper").order_by("pk").first()
        if job and _has_prices(pin, run.judge, job.helper):
            for batch in in_batches(list(unpriced.filter(pin=pin).values_list("pk", flat=True))):
                _price_scores(run, job.helper, batch)


def _has_prices(pin: Pin, judge: Judge, helper: Judge | None) -> bool:
    """Whether each paid model has prices, and is still the model that the pin names."""
    paid = []
    if pin.asks_the_judge and judge.kind != Judge.Kind.LOCAL:
        paid.append((judge, pin.definition["judge"]))
    if helper and pin.metric and (kind := pin.metric.helper(pin.options)):
        paid.append((helper, pin.definition[kind]))
    return bool(paid) and all(
        model.price_in is not None and is_the_model(model, pinned) for model, pinned in paid
    )


@transaction.atomic
def _price_scores(run: Run, helper: Judge | None, score_ids: Sequence[int]) -> None:
    same_run = Run.objects.filter(pk=run.pk)
    same_run.update(spent=F("spent"))  # locks it, so that no score is added to it twice
    scores = Score.with_trials.filter(pk__in=score_ids, cost=None).select_related("transcript")
    priced = []
    for score in scores:
        exchanges = score.transcript.exchanges if score.transcript else []
        if (cost := cost_of(run.judge, helper, exchanges)) is not None:
            score.cost = cost
            priced.append(score)
    Score.with_trials.bulk_update(priced, ["cost"])
    transcripts = [score.transcript_id for score in priced]
    Score.with_trials.filter(transcript__in=transcripts, reused=True, cost=None).update(cost=0)
    total = sum(score.cost or 0 for score in priced)
    same_run.update(spent=F("spent") + total, paid_jobs=F("paid_jobs") + len(priced))


def _price_checks_and_drafts(run: Run) -> None:
    """They have no score to mark them as priced, so they count only in a run with no cost yet."""
    drafts = run.jobs.filter(pin=None, transcript__isnull=False)
    groups = [run.checks, *drafts.values_list("transcript__exchanges", flat=True)]
    exchanges = [
        exchange
        for group in groups
        for exchange in group
        if dig(exchange, "request", "model") == run.judge.model
    ]
    if cost := cost_at(run.judge, exchanges):
        Run.objects.filter(pk=run.pk, spent=0, paid_jobs=0).update(spent=cost)
