"""Finds judges and helper models by name, and builds the endpoint through which to ask one."""

from typing import Any

from django.db.models import QuerySet

from evalapp.judging.endpoints import keys, stored
from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.local import answers, nli
from evalapp.judging.measurement import environment
from evalapp.judging.metrics.declaration import Family, Helper, ReplyFormat, accepted_format
from evalapp.judging.metrics.options import LOCAL
from evalapp.judging.models import Judge
from evalapp.judging.outcomes import CannotRun
from labeling.errors import InputError
from labeling.text.storable import digest

_HELPER_KINDS = {Helper.EMBEDDINGS: Judge.Kind.EMBEDDINGS, Helper.SYSTEM_ONE: Judge.Kind.SYSTEM_ONE}


def local_judge() -> Judge:
    defaults = {"kind": Judge.Kind.LOCAL, "model": nli.MODEL}
    judge, _ = Judge.objects.get_or_create(name=LOCAL, defaults=defaults)
    if judge.model != nli.MODEL:  # The release decides the model, and an upgrade can change it.
        judge.model = nli.MODEL
        judge.save(update_fields=["model"])
    return judge


def live_judges() -> QuerySet[Judge]:
    """The judges that can answer about any row, which a recording cannot."""
    local_judge()  # creates it on first use
    live = Judge.objects.filter(kind__in=(Judge.Kind.ENDPOINT, Judge.Kind.LOCAL))
    return live.filter(retired=False).order_by("kind", "name")


def chat_judges() -> QuerySet[Judge]:
    """The judges that can write text."""
    return Judge.objects.filter(kind=Judge.Kind.ENDPOINT, retired=False).order_by("name")


def chat_judge_named(name: str) -> Judge:
    if judge := chat_judges().filter(name=name).first():
        return judge
    names = ", ".join(chat_judges().values_list("name", flat=True)) or "none"
    raise InputError(f"No chat model is in use as the judge {name!r}. There are: {names}.")


def judge_named(name: str) -> Judge:
    names = ", ".join(judge.name for judge in live_judges())
    judges = Judge.objects.exclude(kind__in=_HELPER_KINDS.values())
    if judge := judges.filter(name=name.strip()).first():
        require_in_use(judge)
        return judge
    raise InputError(f"There is no judge named {name!r}. There are: {names}.")


def require_in_use(judge: Judge) -> None:
    if judge.retired:
        raise InputError(_retired_message(judge))


def helper_names(helper: Helper) -> list[str]:
    remote = Judge.objects.filter(kind=_HELPER_KINDS[helper], retired=False).order_by("name")
    return [LOCAL, *remote.values_list("name", flat=True)]


def helper_named(helper: Helper, name: str) -> Judge | None:
    """None for the local one."""
    if name.lower() == LOCAL:
        return None
    if judge := Judge.objects.filter(kind=_HELPER_KINDS[helper], name=name).first():
        require_in_use(judge)
        return judge
    raise InputError(
        f"{helper} is one of: {', '.join(helper_names(helper))}. An admin adds another with "
        f"`evalapp judge add NAME --kind {_HELPER_KINDS[helper]}`."
    )


def model_of(judge: Judge) -> dict[str, Any]:
    """The part of a pin's definition that says which model the judge is."""
    if judge.kind == Judge.Kind.LOCAL:
        return answers.DEFINITION
    place = digest(judge.replies)[:16] if judge.kind == Judge.Kind.RECORDING else judge.base_url
    return {"kind": judge.kind, "endpoint": place, "model": judge.model}


def is_the_model(judge: Judge, pinned: dict[str, Any]) -> bool:
    """Whether the judge is the model that a pin names, whatever its other settings."""
    model = model_of(judge)
    return all(model.get(key) == pinned.get(key) for key in ("kind", "endpoint", "model"))


def endpoint_of(
    judge: Judge | None, family: Family | None = None, *, next_step: str = "resume the run"
) -> Endpoint | None:
    """The endpoint for that framework's requests, or for our own. None for a local model.

    If the key cannot be used, the error tells the reader to mend it and then take `next_step`.
    """
    if judge is None or judge.kind == Judge.Kind.LOCAL:
        return None
    if judge.retired:
        raise CannotRun(_retired_message(judge))
    reply_format = family.reply_format if family else ReplyFormat.PROMPT_ONLY
    is_recording = judge.kind == Judge.Kind.RECORDING
    return Endpoint(
        judge.base_url,
        judge.model,
        judge.timeout,
        name=judge.name,
        key=_key(judge, next_step),
        api_version=judge.api_version,
        sampling=judge.sampling(family),
        refuses=judge.refuses,
        reply_format=accepted_format(reply_format, judge.refuses),
        unwraps_fences=judge.unwrap_fences,
        per_minute=judge.requests_per_minute,
        takes_turns=judge.max_concurrency is not None,
        stored_reply=stored.answer_from_recording(judge.replies) if is_recording else None,
    )


def _retired_message(judge: Judge) -> str:
    return f"The judge {judge} is retired. An admin can bring it back on the Judges page."


def _key(judge: Judge, next_step: str) -> str:
    if judge.encrypted_key:
        if key := keys.decrypt(judge.encrypted_key):
            return key
        raise CannotRun(
            f"The worker cannot decrypt the key of {judge}. Give it the server's "
            f"EVALAPP_SECRET_KEY, or enter the key again, then {next_step}."
        )
    key = environment.read_variable(judge.api_key_env).strip() if judge.api_key_env else ""
    if judge.api_key_env and not keys.is_usable(key):
        raise CannotRun(
            f"The worker has no usable key in {judge.api_key_env}, where the judge {judge} keeps "
            f"it. Set the variable where the worker starts, then {next_step}."
        )
    return key
