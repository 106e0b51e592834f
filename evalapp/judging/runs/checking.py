"""Checks a judge with a few small requests before a run spends anything on rows.

It sends each kind of request that the run's pins will send. If the judge refuses a parameter, the
check drops that parameter and tries again, and the run moves to pins that say so.
"""

import json
import re
from dataclasses import replace

from django.db import transaction
from django.db.models import F
from pydantic import BaseModel

from evalapp.judging.endpoints import replies
from evalapp.judging.endpoints.endpoint import REFUSABLE_PARAMETERS, Endpoint
from evalapp.judging.endpoints.exchanges import Call
from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.endpoints.thinking import final_text
from evalapp.judging.measurement.measuring import import_from_frameworks
from evalapp.judging.measurement.recording import Case, Recorder
from evalapp.judging.metrics.declaration import Metric, ReplyFormat
from evalapp.judging.models import Job, Judge, Run
from evalapp.judging.outcomes import CannotRun, Outcome
from evalapp.judging.pins import pricing
from evalapp.judging.pins.judges import endpoint_of
from evalapp.judging.runs import adapting
from evalapp.judging.runs.pausing import blocking_reason
from evalapp.work.celery import wake
from evalapp.work.connections import release_connection
from evalapp.work.waiting import waits_for
from labeling.text.storable import Json, make_storable

SYSTEM = "This is a check that you can be reached. Reply with JSON only."
ASK = 'Reply with this JSON object: {"ok": true}'
_REFUSED = re.compile(r"unsupported|not support|only the default|deprecated|not allowed|cannot")
_ABOUT_THE_FORMAT = re.compile(r"response.format|json_object|json_schema")
_CURES = {
    "max_tokens": "it is sent as max_completion_tokens",
    "json_schema": "json_object is sent in its place",
}
_STAND_IN_REPLY = {
    "status": 200,
    "reply": {
        "choices": [
            {"finish_reason": "stop", "message": {"role": "assistant", "content": '{"ok": true}'}}
        ]
    },
}


class Reached(BaseModel):
    ok: bool


def check(job: Job) -> None:
    """Raises CannotRun if no row could succeed. A judge that only writes badly gets a warning."""
    run = job.run
    judge = run.judge
    refused_before = list(judge.refuses)
    metrics = [
        (pin.metric, pin.options)
        for pin in run.pins.order_by("pk")
        if pin.metric and pin.asks_the_judge
    ]
    # The request with the most parameters goes first, since it often stands for the others.
    metrics.sort(key=lambda pair: -len(pair[0].family.sampling))
    passed: list[Json] = []  # the parameters of each request that the judge has accepted
    warnings = []
    for metric, options in metrics:
        warnings += _check_metric(run, metric, options, passed)
    with transaction.atomic():
        run.needs_check = False
        run.warnings = list(dict.fromkeys(run.warnings + warnings))
        run.save(update_fields=["needs_check", "warnings"])  # a run is locked before its judge
        # The judge is saved only now: had the check failed, the changes would have been wrong.
        if judge.refuses != refused_before:
            judge.save(update_fields=["refuses"])
        if judge.strip_thinking:
            judge.save(update_fields=["strip_thinking"])
        adapting.adapt(job)
    wake(run.concurrency - 1)


def _check_metric(run: Run, metric: Metric, options: Json, passed: list[Json]) -> list[str]:
    """Sends each of the metric's kinds of request that has not passed yet, and gives warnings."""
    judge = run.judge
    warnings: list[str] = []
    while True:
        endpoint = endpoint_of(judge, metric.family)
        assert endpoint
        release_connection()
        kinds = _parameters_sent(endpoint, metric, options)
        parameters = next((kind for kind in kinds if not _is_covered(kind, passed)), None)
        if parameters is None:
            return warnings
        call = Call("check", endpoint)
        exchange = call.chat(SYSTEM, ASK, **parameters)
        _store_exchanges(run, call.exchanges)
        if refused := _refused_parameter(exchange, endpoint):
            judge.refuses = [*judge.refuses, refused]
            cure = _CURES.get(refused, "it is left out")
            warnings.append(f"{judge} refuses {refused}, so {cure} from now on. The pins say so.")
            continue
        warnings += _warnings_or_raise(judge, exchange)
        if exchange.get("thinking_stripped") and not judge.strip_thinking:
            judge.strip_thinking = True
            warnings.append(adapting.thinking_warning(judge))
        passed.append(parameters)


def _parameters_sent(endpoint: Endpoint, metric: Metric, options: Json) -> list[Json]:
    """A framework chooses them by the model's name, so we let it make requests, and send none."""
    waits_for(f"{metric.family.title} to load")
    ask = import_from_frameworks(metric.family.chat_request)
    recorder = Recorder(Case("", "", []), replace(endpoint, stored_reply=lambda _: _STAND_IN_REPLY))
    with recorder.step("check"):
        ask(endpoint, metric.options(**options).model_dump(), ASK, Reached)
    return [
        {name: value for name, value in exchange["request"].items() if name != "messages"}
        for exchange in recorder.exchanges
    ]


def _is_covered(parameters: Json, passed: list[Json]) -> bool:
    """Whether a request has passed that had all these parameters, and this reply format if any."""
    reply_format = parameters.get("response_format")
    return any(
        parameters.keys() <= other.keys() and reply_format in (None, other.get("response_format"))
        for other in passed
    )


def _refused_parameter(exchange: Exchange, endpoint: Endpoint) -> str | None:
    """The parameter or reply format that the provider turned the request down for."""
    is_turned_down = replies.status_of(exchange) in (400, 422)
    if not is_turned_down or replies.provider_fault(exchange) != Outcome.PROVIDER_ERROR:
        return None
    said = json.dumps(exchange.get("reply")).lower()
    request = exchange["request"]
    named = [name for name in REFUSABLE_PARAMETERS if name in request and name in said]
    if named and _REFUSED.search(said):
        return named[-1]
    if "response_format" in request and _ABOUT_THE_FORMAT.search(said):
        is_plainest = endpoint.reply_format == ReplyFormat.JSON_OBJECT
        return "json_object" if is_plainest else "json_schema"
    return None


def _warnings_or_raise(judge: Judge, exchange: Exchange) -> list[str]:
    fault = replies.provider_fault(exchange)
    said = replies.provider_message(exchange)
    if reason := blocking_reason(judge, exchange):
        raise CannotRun(f"The check before the run failed. {reason}")
    failed = f"The check of {judge} ({judge.model} at {judge.base_url}) failed. {said}"
    # It cannot be reached, or has no such model, or does not take such a request.
    if fault == Outcome.PROVIDER_ERROR and (replies.status_of(exchange) or 0) < 500:
        raise CannotRun(failed)
    if fault == Outcome.CONTEXT_TOO_LONG:  # the prompt is tiny, so max_tokens is to blame
        raise CannotRun(f"{failed} An admin can give the judge a lower --max-tokens.")
    if fault:
        return [f"The check of {judge} ended as {fault}, and rows may too. {said}"]
    text = final_text(exchange)
    if replies.fenced_json(text):
        fenced = f"{judge} puts JSON in a Markdown fence, which some paths cannot read."
        return [] if judge.unwrap_fences else [f"{fenced} An admin can set it to unwrap fences."]
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        outcome = replies.judge_fault(exchange)
        return [f"The check of {judge} ended as {outcome}, and rows may too."]
    return []


def _store_exchanges(run: Run, exchanges: list[Exchange]) -> None:
    run.checks += make_storable(exchanges)
    cost = pricing.cost_at(run.judge, exchanges) or 0
    Run.objects.filter(pk=run.pk).update(checks=run.checks, spent=F("spent") + cost)
