"""Asks a judge for JSON with a prompt of ours, where no framework is involved."""

import json
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from evalapp.judging.endpoints import replies
from evalapp.judging.endpoints.exchanges import Call
from evalapp.judging.endpoints.thinking import final_text
from evalapp.judging.outcomes import Outcome

Reply = TypeVar("Reply", bound=BaseModel)


class Unusable(NamedTuple):
    """Why a request gave no reply of the shape asked for."""

    outcome: Outcome
    message: str  # the provider's error, or else the start of what the judge wrote
    validation_error: ValidationError | None = None  # None if the provider failed


def ask(
    call: Call, prompt: str, inputs: Mapping[str, object], shape: type[Reply]
) -> Reply | Unusable:
    """Sends the inputs as JSON, and reads the reply. The call keeps the exchanges."""
    exchange = call.chat(system=prompt, user=json.dumps(inputs, ensure_ascii=False))
    if fault := replies.provider_fault(exchange):
        return Unusable(fault, replies.provider_message(exchange))
    text = final_text(exchange)
    try:
        # Unlike a metric, this does not measure the judge, so we drop any words around the JSON.
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        return Unusable(replies.judge_fault(exchange), text[: replies.MAX_MESSAGE], error)
