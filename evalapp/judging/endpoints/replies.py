"""Reading a stored exchange. A provider's reply may have any shape, so nothing is assumed."""

import json
import re
from typing import Any

from evalapp.judging.outcomes import Outcome

# step, request and seconds; then status and reply, or the error that came in their place.
# `rejected` marks a reply that the framework could not use, and `retry` what it asked next.
Exchange = dict[str, Any]

_TOO_LONG: tuple[str, ...] = (
    "context_length",
    "context length",
    "context window",
    "maximum context",
    "too long",
)
_TOO_LONG += ("max_tokens_exceeded", "context size")
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_PAYLOAD: dict[str, tuple[str | int, ...]] = {
    "chat": ("choices", 0, "message"),
    "embeddings": ("data", 0),
    "system_one": ("answers",),
}


def dig(value: Any, *path: str | int) -> Any:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def kind_of(exchange: Exchange) -> str:
    if dig(exchange, "request", "messages") is not None:
        return "chat"
    return "system_one" if dig(exchange, "request", "input") is None else "embeddings"


def is_answered(exchange: Exchange) -> bool:
    """Whether an endpoint sent a model's reply, good or bad."""
    payload = dig(exchange, "reply", *_PAYLOAD[kind_of(exchange)])
    return exchange.get("status") == 200 and isinstance(payload, dict)


def provider_fault(exchange: Exchange) -> Outcome | None:
    if "error" in exchange:
        return Outcome.TIMEOUT if exchange.get("timed_out") else Outcome.PROVIDER_ERROR
    status = exchange.get("status")
    if status is None or is_answered(exchange):  # a local model has no status
        return None
    said = json.dumps(exchange.get("reply")).lower()
    if status == 402 or "insufficient_quota" in said:
        return Outcome.QUOTA
    if status == 400 and "content_filter" in said:  # Azure's way to decline a prompt
        return Outcome.REFUSAL
    if status == 413 or (status in (400, 422) and any(words in said for words in _TOO_LONG)):
        return Outcome.CONTEXT_TOO_LONG
    by_status = {
        401: Outcome.AUTH,
        403: Outcome.AUTH,
        408: Outcome.TIMEOUT,
        429: Outcome.RATE_LIMITED,
        504: Outcome.TIMEOUT,
    }
    return by_status.get(status, Outcome.PROVIDER_ERROR)


def judge_fault(exchange: Exchange) -> Outcome:
    """Why a reply that arrived could not be used."""
    choice = dig(exchange, "reply", "choices", 0)
    if dig(choice, "finish_reason") == "length":
        return Outcome.TRUNCATED
    if dig(choice, "message", "refusal") or dig(choice, "finish_reason") == "content_filter":
        return Outcome.REFUSAL
    return Outcome.INVALID_JSON


def reply_text(exchange: Exchange) -> str:
    """What the judge wrote or, failing that, whatever came back."""
    message = dig(exchange, "reply", "choices", 0, "message")
    if isinstance(message, dict):
        return _as_text(message.get("content") or message.get("refusal") or "")
    return _as_text(exchange.get("error") or exchange.get("reply"))


def fenced_json(exchange: Exchange) -> str | None:
    """The good JSON of a reply that has it in a Markdown fence."""
    text = reply_text(exchange).strip()
    if text.startswith("{") or not (fence := _FENCE.search(text)):
        return None
    try:
        json.loads(fence[1])
    except (ValueError, RecursionError):
        return None
    return fence[1].strip()


def provider_message(exchange: Exchange) -> str:
    """An error in the provider's own words, on one line."""
    said = dig(exchange, "reply", "error", "message")
    words = " ".join((said if isinstance(said, str) else reply_text(exchange)).split())[:300]
    return f"HTTP {exchange['status']}: {words}" if "status" in exchange else words


def messages(exchange: Exchange) -> list[tuple[str, str]]:
    """The role and the text of each message that was sent."""
    sent = dig(exchange, "request", "messages")
    if not isinstance(sent, list):
        return [("input", _as_text(exchange.get("request")))]
    return [(str(dig(one, "role")), _content(dig(one, "content"))) for one in sent]


def _content(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_as_text(dig(part, "text") or part) for part in content)
    return _as_text(content)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
