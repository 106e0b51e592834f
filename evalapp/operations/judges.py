"""Checks that each judge answers from this machine, with one small request that is not stored."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from evalapp.judging.endpoints import replies, sending
from evalapp.judging.endpoints.exchanges import CHAT
from evalapp.judging.local import nli
from evalapp.judging.models import Judge
from evalapp.judging.outcomes import CannotRun, Outcome
from evalapp.judging.pins.judges import endpoint_of, local_judge
from evalapp.judging.runs.checking import ASK, SYSTEM
from evalapp.operations.checks import Check, State
from labeling.text.storable import Json

_TIMEOUT_SECONDS = 30
_JUDGES_AT_ONCE = 8
_CURES = {
    Outcome.AUTH: "Give it a valid key: `evalapp judge edit {}`, or its variable.",
    Outcome.QUOTA: "Raise the quota with the provider.",
    Outcome.RATE_LIMITED: "If it lasts, set `evalapp judge edit {} --requests-per-minute N`.",
    Outcome.TIMEOUT: "See that it runs and has loaded its model, then try again.",
}
_DEFAULT_CURE = "See that it runs, or correct its address and model: `evalapp judge edit {}`."


def check_judges() -> Iterator[Check]:
    yield _check_local(local_judge())
    remote = Judge.objects.exclude(kind__in=(Judge.Kind.LOCAL, Judge.Kind.RECORDING))
    with ThreadPoolExecutor(_JUDGES_AT_ONCE) as pool:
        yield from pool.map(_check_remote, remote.filter(retired=False).order_by("name"))


def _check_local(judge: Judge) -> Check:
    """This never fails, since a team need not use the local judge. Nothing is downloaded."""
    check = partial(Check, f"judge {judge}")
    if not find_spec("sentence_transformers"):
        return check(State.WARNING, "It is not installed.", "To use it, install evalapp[local].")
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(nli.MODEL, "model.safetensors", revision=nli.REVISION)
    if isinstance(weights, str):
        return check(State.OK, f"{nli.MODEL} is on this machine.")
    return check(State.OK, f"Its first run will download {nli.MODEL}.")


def _check_remote(judge: Judge) -> Check:
    check = partial(Check, f"judge {judge}")
    try:
        endpoint = endpoint_of(judge)
    except CannotRun:
        return check(State.FAILED, *_key_fault_and_cure(judge))
    assert endpoint
    # A run's retries and its rate limit could delay the answer for minutes, so neither applies.
    endpoint = replace(endpoint, timeout=min(judge.timeout, _TIMEOUT_SECONDS), per_minute=None)
    path, body = _smallest_request(judge)
    exchange = next(sending.attempts(endpoint, path, body))
    where = f"{judge.model} at {judge.base_url}"
    fault = replies.provider_fault(exchange)
    if fault is None:
        return check(State.OK, f"{where} answered in {exchange['seconds']:.1f} s.")
    state = State.WARNING if fault == Outcome.RATE_LIMITED else State.FAILED
    message = f"{where}: {fault}. {replies.provider_message(exchange)}"
    return check(state, message, _CURES.get(fault, _DEFAULT_CURE).format(judge))


def _key_fault_and_cure(judge: Judge) -> tuple[str, str]:
    if judge.encrypted_key:
        return (
            "Its key was stored under another secret key.",
            "Set the server's EVALAPP_SECRET_KEY here, or enter it again:"
            f" `evalapp judge edit {judge} --api-key-stdin`.",
        )
    return f"{judge.api_key_env} holds no usable key here.", "Set it wherever a worker starts."


def _smallest_request(judge: Judge) -> tuple[str, Json]:
    if judge.kind == Judge.Kind.EMBEDDINGS:
        return "/embeddings", {"model": judge.model, "input": SYSTEM}
    if judge.kind == Judge.Kind.SYSTEM_ONE:
        # "noul" is the name that this API has for a yes-or-no question.
        question = {"type": "noul", "instructions": {"claim": "This is a check."}}
        body = {"model": judge.model, "state": {"text": SYSTEM}, "questions": {"claim_0": question}}
        return "/v1/systemone", body
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": ASK}]
    return CHAT, {"model": judge.model, "messages": messages}
