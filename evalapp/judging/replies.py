"""Reading a stored exchange. A provider's reply may have any shape, so nothing is assumed."""

import json
from typing import Any

from evalapp.judging.outcomes import Outcome

# step, request and seconds; then status and reply, or the error that came in their place
Exchange = dict[str, Any]

_TOO_LONG = ("context_length", "context length", "context window", "maximum context", "too long")


def dig(value: Any, *path: str | int) -> Any:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def provider_fault(exchange: Exchange) -> Outcome | None:
    if "error" in exchange:
        return Outcome.TIMEOUT if exchange.get("timed_out") else Outcome.PROVIDER_ERROR
    status = exchange.get("status")
    if status is None:  # the local judge
        return None
    if status == 200 and isinstance(dig(exchange, "reply", "choices", 0, "message"), dict):
        return None
    said = json.dumps(exchange.get("reply")).lower()
    if status == 402 or "insufficient_quota" in said:
        return Outcome.QUOTA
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


def messages(exchange: Exchange) -> list[tuple[str, str]]:
    """The role and the text of each message that was sent."""
    sent = dig(exchange, "request", "messages")
    if not isinstance(sent, list):
        return [("input", _as_text(exchange.get("request")))]
    return [(str(dig(one, "role")), _content(dig(one, "content"))) for one in sent]


def tokens(exchanges: list[Exchange]) -> tuple[int | None, int | None]:
    """Input and output as the provider counted them; None if any reply left its count out."""
    answered = [one for one in exchanges if "status" in one and not provider_fault(one)]

    def total(name: str) -> int | None:
        counts = [dig(one, "reply", "usage", name) for one in answered]
        return sum(counts) if all(type(n) is int and 0 <= n < 2**40 for n in counts) else None

    return total("prompt_tokens"), total("completion_tokens")


def _content(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_as_text(dig(part, "text") or part) for part in content)
    return _as_text(content)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
