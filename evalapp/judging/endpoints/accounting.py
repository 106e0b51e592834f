"""Adds up the tokens of exchanges. A count that the provider left out is None, never 0."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalapp.judging.endpoints.replies import Exchange, dig, is_answered, kind_of

_MAX_MODEL_NAME = 200
_ABSURD_COUNT = 2**40  # of tokens; sums of larger counts could overflow a database column


def tokens(exchanges: Iterable[Exchange]) -> tuple[int | None, int | None]:
    """The input tokens and the output tokens."""
    answered = list(filter(is_answered, exchanges))
    return _total(map(_input_tokens, answered)), _total(map(_output_tokens, answered))


def cached_tokens(exchanges: Iterable[Exchange]) -> int:
    """The part of the input that the provider read from its cache."""
    total = 0
    for exchange in filter(is_answered, exchanges):
        cached = _count(exchange, "prompt_tokens_details", "cached_tokens") or 0
        total += min(cached, _input_tokens(exchange) or 0)
    return total


def split_by_model(exchanges: Sequence[Exchange]) -> tuple[list[Exchange], list[Exchange]]:
    """The exchanges with the judge, and those with the embedding or System One model."""
    chats = [exchange for exchange in exchanges if kind_of(exchange) == "chat"]
    return chats, [exchange for exchange in exchanges if kind_of(exchange) != "chat"]


def detail_columns(exchanges: Sequence[Exchange]) -> dict[str, Any]:
    """The columns of a score that go beyond its two token counts."""
    retry_in, retry_out = tokens(exchange for exchange in exchanges if exchange.get("retry"))
    chats, helpers = split_by_model(exchanges)
    helper_in, helper_out = tokens(helpers)
    return {
        "retry_input_tokens": retry_in,
        "retry_output_tokens": retry_out,
        "helper_input_tokens": helper_in,
        "helper_output_tokens": helper_out,
        "bad_replies": sum(bool(exchange.get("rejected")) for exchange in exchanges),
        "judge_model": _model_names(chats),
        "helper_model": _model_names(helpers),
    }


def _input_tokens(exchange: Exchange) -> int | None:
    is_system_one = kind_of(exchange) == "system_one"
    return _count(exchange, "input_tokens" if is_system_one else "prompt_tokens")


def _output_tokens(exchange: Exchange) -> int | None:
    if kind_of(exchange) == "embeddings":
        return 0
    if kind_of(exchange) == "system_one":
        return _count(exchange, "output_tokens")
    completion = _count(exchange, "completion_tokens")
    prompt, total = _count(exchange, "prompt_tokens"), _count(exchange, "total_tokens")
    if prompt is None or total is None or total <= prompt:
        return completion
    # xAI and Gemini bill a model's thinking as output, but count it only in the total.
    return max(completion or 0, total - prompt)


def _count(exchange: Exchange, *path: str) -> int | None:
    count = dig(exchange, "reply", "usage", *path)
    return count if type(count) is int and 0 <= count < _ABSURD_COUNT else None


def _total(counts: Iterable[int | None]) -> int | None:
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))


def _model_names(exchanges: Iterable[Exchange]) -> str:
    """The names that the provider gave its model, a line each."""
    names = (dig(exchange, "reply", "model") for exchange in exchanges if not exchange.get("error"))
    return "\n".join(sorted({name[:_MAX_MODEL_NAME] for name in names if isinstance(name, str)}))
