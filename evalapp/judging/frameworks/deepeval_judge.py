"""The test case and the judge that DeepEval is given."""

import asyncio
from functools import cache
from typing import Any

from deepeval.metrics.g_eval.utils import no_log_prob_support
from deepeval.models import DeepEvalBaseLLM, OpenAIModel
from deepeval.test_case import LLMTestCase
from deepeval.utils import check_if_multimodal

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.exchanges import Call, client_arguments
from evalapp.judging.local import answers, deepeval_answers
from evalapp.judging.measurement.recording import Trace
from evalapp.judging.metrics.declaration import DEEPEVAL, Metric
from evalapp.judging.metrics.deepeval import defused
from evalapp.judging.metrics.options import CASE_FIELDS
from evalapp.judging.outcomes import Outcome


def test_case(trace: Trace, fields: tuple[str, ...]) -> LLMTestCase:
    given: dict[str, Any] = {"input": ""}
    for theirs, ours in CASE_FIELDS.items():
        if ours == "contexts" and ours in fields:
            given[theirs] = [_plain(trace, chunk) for chunk in trace.case.contexts]
        elif ours in fields:
            given[theirs] = _plain(trace, getattr(trace.case, ours))
    return LLMTestCase(**given)


def _plain(trace: Trace, text: str) -> str:
    text = defused(text)
    if check_if_multimodal(text):  # a form of directive that we do not know how to break
        error = ValueError("DeepEval would read a file or a URL that the text names.")
        trace.fail(Outcome.UNSAFE_TEXT, error)
        raise error
    return text


class Judge(DeepEvalBaseLLM):
    def __init__(self, trace: Trace, metric: Metric) -> None:
        self.trace, self.metric = trace, metric
        self.unread: Call | None = None  # whose reply DeepEval may yet raise an exception over
        self._chunks = iter(trace.case.contexts)
        self._claims: list[str] = []
        super().__init__(trace.endpoint.model if trace.endpoint else "local")

    def load_model(self) -> Any:
        endpoint = self.trace.endpoint
        return endpoint and _model(endpoint.base_url, endpoint.model)

    def get_model_name(self) -> str:
        return str(self.name)

    def generate(self, prompt: str, schema: Any = None) -> Any:
        if schema is None:
            # DeepEval swallows a TypeError and asks again without the schema.
            raise self.trace.failures[-1].error
        *_, step = schema.model_fields  # each step is named for what its reply holds
        found: Any = self.trace.given(step)
        if step == "reason" and self.trace.gold:
            found = ""  # nobody reads it, so it is not worth a call
        if found is None:
            with self.trace.step(step) as call:
                if self.model:
                    # Claims and truths come from the judge, and need the same care as the row.
                    reply, _cost = self.model.generate(_plain(self.trace, prompt), schema=schema)
                    self.unread = call if reply is None else self.unread  # a structured refusal
                    return reply
                found = self._answer_locally(step)
        if step in ("claims", "statements"):
            self._claims = found
        return schema(**{step: found})

    async def a_generate(self, prompt: str, schema: Any = None) -> Any:
        if self.trace.endpoint is None or self.trace.endpoint.takes_turns:
            return self.generate(prompt, schema)
        return await asyncio.to_thread(self.generate, prompt, schema)

    def generate_raw_response(self, prompt: str, top_logprobs: int) -> Any:
        if no_log_prob_support(self.model):
            raise AttributeError("DeepEval's own sign to go on without log-probabilities.")
        with self.trace.step("score") as call:
            reply = self.model.generate_raw_response(_plain(self.trace, prompt), top_logprobs)
        self.unread = call
        return reply

    async def a_generate_raw_response(self, prompt: str, top_logprobs: int) -> Any:
        return self.generate_raw_response(prompt, top_logprobs)

    def _answer_locally(self, step: str) -> Any:
        case = self.trace.case
        if step == "truths":
            return answers.truths(case.contexts)
        if step in ("claims", "statements"):
            return answers.claims(case.answer)
        if step == "verdicts":
            return deepeval_answers.verdicts(self.metric.name, case, self._claims, self._chunks)
        return ""  # the local models write no reason


def ask(endpoint: Endpoint, options: dict[str, Any], prompt: str, reply_class: type) -> None:
    """Makes one request of each kind that a metric with these options would."""
    model = _model(endpoint.base_url, endpoint.model)
    model.generate(prompt, schema=reply_class)
    if "top_logprobs" in options and not no_log_prob_support(model):
        model.generate_raw_response(prompt, options["top_logprobs"])


class _Model(OpenAIModel):
    @cache  # noqa: B019 (there is one for each judge, and it is never freed)
    def load_model(self, async_mode: bool = False) -> Any:
        """DeepEval would build a client for every call."""
        return super().load_model(async_mode)


@cache
def _model(base_url: str, model: str) -> OpenAIModel:
    """It holds nothing of a row, so threads may share it."""
    return _Model(model=model, **client_arguments(base_url), **DEEPEVAL.sampling)
