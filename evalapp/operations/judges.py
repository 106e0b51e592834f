"""Whether each judge answers from this machine. It takes one small request, and stores nothing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from evalapp.judging.endpoints import replies, sending
from evalapp.judging.endpoints.endpoint import Json
from evalapp.judging.endpoints.exchanges import CHAT
from evalapp.judging.local import nli
from evalapp.judging.models import Judge
from evalapp.judging.outcomes import CannotRun, Outcome
from evalapp.judging.pins.judges import endpoint_of, local_judge
from evalapp.judging.runs.checking import ASK, SYSTEM
from evalapp.operations.checks import Check, State

_TIMEOUT = 30
_AT_ONCE = 8
_CURES = {
    Outcome.AUTH: "Give it a valid key: `evalapp judge edit {}`, or its variable.",
    Outcome.QUOTA: "Raise the quota with the provider.",
    Outcome.RATE_LIMITED: "If it lasts, set `evalapp judge edit {} --requests-per-minute N`.",
    Outcome.TIMEOUT: "See that it runs and has loaded its model, then try again.",
}
_OTHERWISE = "See that it runs, or correct its address and model: `evalapp judge edit {}`."


def check_judges() -> Iterator[Check]:
    yield _local(local_judge())
    remote = Judge.objects.exclude(kind__in=(Judge.Kind.LOCAL, Judge.Kind.RECORDING))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        yield from pool.map(_remote, remote.filter(retired=False).order_by("name"))


def _local(judge: Judge) -> Check:
    """Never a failure, since a team need not use it. Nothing is downloaded or loaded."""
    check = partial(Check, f"judge {judge}")
    if not find_spec("sentence_transformers"):
        return check(State.WARNING, "It is not installed.", "To use it, install evalapp[local].")
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(nli.MODEL, "model.safetensors", revision=nli.REVISION)
    if isinstance(weights, str):
        return check(State.OK, f"{nli.MODEL} is on this machine.")
    return check(State.OK, f"Its first run will download {nli.MODEL}.")


def _remote(judge: Judge) -> Check:
    check = partial(Check, f"judge {judge}")
    try:
        endpoint = endpoint_of(judge)
    except CannotRun:
        return check(State.FAILED, *_without_key(judge))
    assert endpoint
    # One attempt, out of turn: a run's retries and its limit could keep the answer for minutes.
    endpoint = replace(endpoint, timeout=min(judge.timeout, _TIMEOUT), per_minute=None)
    exchange = next(sending.attempts(endpoint, *_request(judge)))
    where = f"{judge.model} at {judge.base_url}"
    if (fault := replies.provider_fault(exchange)) is None:
        return check(State.OK, f"{where} answered in {exchange['seconds']:.1f} s.")
    state = State.WARNING if fault == Outcome.RATE_LIMITED else State.FAILED
    found = f"{where}: {fault}. {replies.provider_message(exchange)}"
    return check(state, found, _CURES.get(fault, _OTHERWISE).format(judge))


def _without_key(judge: Judge) -> tuple[str, str]:
    if judge.encrypted_key:
        return (
            "Its key was stored under another secret key.",
            "Set the server's EVALAPP_SECRET_KEY here, or enter it again:"
            f" `evalapp judge edit {judge} --api-key-stdin`.",
        )
    return f"{judge.api_key_env} holds no usable key here.", "Set it wherever a worker starts."


def _request(judge: Judge) -> tuple[str, Json]:
    model = {"model": judge.model}
    if judge.kind == Judge.Kind.EMBEDDINGS:
        return "/embeddings", {**model, "input": SYSTEM}
    if judge.kind == Judge.Kind.SYSTEM_ONE:
        question = {"type": "noul", "instructions": {"claim": "This is a check."}}
        asked = {"state": {"text": SYSTEM}, "questions": {"claim_0": question}}
        return "/v1/systemone", {**model, **asked}
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": ASK}]
    return CHAT, {**model, "messages": messages}
