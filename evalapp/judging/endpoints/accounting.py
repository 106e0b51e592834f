"""What a score's exchanges add up to. A count that the provider left out is None, never 0."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalapp.judging.endpoints.replies import Exchange, dig, is_answered, kind_of

MAX_MODEL = 200
_NAMES = {
    "chat": ("prompt_tokens", "completion_tokens"),
    "embeddings": ("prompt_tokens", None),
    "system_one": ("input_tokens", "output_tokens"),
}


def tokens(exchanges: Iterable[Exchange]) -> tuple[int | None, int | None]:
    """Input and output."""
    answered = list(filter(is_answered, exchanges))

    def total(side: int) -> int | None:
        named = ((one, _NAMES[kind_of(one)][side]) for one in answered)
        counts = [dig(one, "reply", "usage", name) for one, name in named if name]
        return sum(counts) if all(type(n) is int and 0 <= n < 2**40 for n in counts) else None

    return total(0), total(1)


def by_model(exchanges: Sequence[Exchange]) -> tuple[list[Exchange], list[Exchange]]:
    """Those with the judge, and those with the embedding or System One model."""
    chats = [one for one in exchanges if kind_of(one) == "chat"]
    return chats, [one for one in exchanges if kind_of(one) != "chat"]


def details(exchanges: Sequence[Exchange]) -> dict[str, Any]:
    """The columns of a score that go beyond its two token counts."""
    retry_in, retry_out = tokens(one for one in exchanges if one.get("retry"))
    chats, others = by_model(exchanges)
    helper_in, helper_out = tokens(others)
    return {
        "retry_input_tokens": retry_in,
        "retry_output_tokens": retry_out,
        "helper_input_tokens": helper_in,
        "helper_output_tokens": helper_out,
        "bad_replies": sum(bool(one.get("rejected")) for one in exchanges),
        "judge_model": _reported(chats),
        "helper_model": _reported(others),
    }


def _reported(exchanges: Iterable[Exchange]) -> str:
    """The names that the provider gave its model, a line each."""
    names = (dig(one, "reply", "model") for one in exchanges if not one.get("error"))
    return "\n".join(sorted({name[:MAX_MODEL] for name in names if isinstance(name, str)}))
