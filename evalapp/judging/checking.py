"""One small call before a run spends anything: the key, the model and structured output."""

import json
import re
from typing import Any

from django.db import transaction
from django.db.models import F

from evalapp.celery import wake
from evalapp.judging.connections import let_go
from evalapp.judging.endpoints import accounting, replies
from evalapp.judging.endpoints.endpoint import REFUSABLE
from evalapp.judging.endpoints.exchanges import Call
from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.endpoints.sending import LONGEST_WAIT
from evalapp.judging.judges import endpoint_of
from evalapp.judging.metrics.declaration import asks_the_judge
from evalapp.judging.models import Job, Judge, Pin, Run
from evalapp.judging.outcomes import BLOCKING, MEANING, CannotRun, Outcome
from evalapp.judging.pins import stored_pin, without_refused
from labeling.text.storable import make_storable

SYSTEM = "This is a check that you can be reached. Reply with JSON only."
ASK = 'Reply with this JSON object: {"ok": true}'
_REFUSED = re.compile(r"unsupported|not support|only the default|deprecated|not allowed|cannot")


def check(run: Run) -> None:
    """Raises CannotRun if no row could succeed. A judge that only writes badly gets a warning."""
    pins = [pin for pin in run.pins.order_by("pk") if asks_the_judge(pin.options)]
    warnings = _ask(run, pins) if pins else []
    with transaction.atomic():
        run.needs_check, run.warnings = False, list(dict.fromkeys(run.warnings + warnings))
        run.save(update_fields=["needs_check", "warnings"])  # a run is locked before its jobs
        for pin in list(run.pins.order_by("pk")):
            _adapt(run, pin)
    wake(run.concurrency - 1)


def blockage(judge: Judge, last: Exchange) -> str | None:
    """Why no other row should be tried after this exchange."""
    fault, said = replies.provider_fault(last), replies.provider_message(last)
    if fault in BLOCKING:
        return f"{judge}: {fault}. {MEANING[fault]} It said: {said}"
    if last.get("retry_after", 0) > LONGEST_WAIT:
        return f"{judge} asks for a wait of {last['retry_after']:,.0f} s. It said: {said}"
    # An embedding or System One model has no check, so it shows here that it is not there.
    is_absent = fault == Outcome.PROVIDER_ERROR and last.get("status") in (None, 404, 405)
    if is_absent and judge.kind in (Judge.Kind.EMBEDDINGS, Judge.Kind.SYSTEM_ONE):
        return f"{judge} ({judge.model} at {judge.base_url}) does not answer. {said}"
    return None


def _ask(run: Run, pins: list[Pin]) -> list[str]:
    judge = run.judge
    warnings: list[str] = []
    parameters: dict[str, Any] = {}
    for family in (pin.metric.family for pin in pins if pin.metric):
        parameters = family.sampling | parameters
        if family.reply_format == "json_object":
            parameters["response_format"] = {"type": "json_object"}
    while True:
        call = Call("check", endpoint_of(judge))
        let_go()
        last = call.chat(SYSTEM, ASK, **parameters)
        _keep(run, call.exchanges)
        if not (refused := _refused(last)):
            return warnings + _verdict(judge, last)
        judge.refuses = [*judge.refuses, refused]
        judge.save(update_fields=["refuses"])
        cure = "sent as max_completion_tokens" if refused == "max_tokens" else "left out"
        warnings.append(f"{judge} refuses {refused}, so it is {cure} from now on. The pins say so.")


def _refused(exchange: Exchange) -> str | None:
    """The parameter that the provider turned the request down for."""
    said = json.dumps(exchange.get("reply")).lower()
    if exchange.get("status") not in (400, 422) or not _REFUSED.search(said):
        return None
    sent = [name for name in REFUSABLE if name in exchange["request"] and name in said]
    return sent[-1] if sent else None


def _verdict(judge: Judge, last: Exchange) -> list[str]:
    fault, said = replies.provider_fault(last), replies.provider_message(last)
    if reason := blockage(judge, last):
        raise CannotRun(f"The check before the run failed. {reason}")
    # It cannot be reached, or has no such model, or does not take such a request.
    if fault == Outcome.PROVIDER_ERROR and last.get("status", 0) < 500:
        raise CannotRun(f"The check of {judge} ({judge.model} at {judge.base_url}) failed. {said}")
    if fault:
        return [f"The check of {judge} ended as {fault}, and rows may too. {said}"]
    if replies.fenced_json(last):
        fenced = f"{judge} puts JSON in a Markdown fence, which some paths cannot read."
        return [] if judge.unwrap_fences else [f"{fenced} An admin can set it to unwrap fences."]
    try:
        json.loads(replies.reply_text(last))
    except (ValueError, RecursionError):
        return [f"The check of {judge} ended as {replies.judge_fault(last)}, and rows may too."]
    return []


def _keep(run: Run, exchanges: list[Exchange]) -> None:
    run.checks += make_storable(exchanges)
    cost = run.judge.cost(*accounting.tokens(exchanges)) or 0
    Run.objects.filter(pk=run.pk).update(checks=run.checks, spent=F("spent") + cost)


def _adapt(run: Run, pin: Pin) -> None:
    """Moves the open jobs to a pin without the parameters that the judge is known to refuse."""
    if (definition := without_refused(pin, run.judge)) == pin.definition:
        return
    adapted = stored_pin(definition, pin.spec, pin.judge)
    run.jobs.filter(pin=pin).exclude(state=Job.State.DONE).update(pin=adapted)
    run.pins.add(adapted)
    if not run.jobs.filter(pin=pin).exists():
        run.pins.remove(pin)
