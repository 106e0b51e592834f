"""The Recorder holds the text and the endpoints of one measurement, and notes all that is said."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.exchanges import Call, calling
from evalapp.judging.endpoints.replies import (
    Exchange,
    judge_fault,
    provider_fault,
    provider_message,
)
from evalapp.judging.measurement.findings import Basis, Findings
from evalapp.judging.outcomes import Outcome
from labeling.text.messages import Message, ToolCall


@dataclass(frozen=True)
class Case:
    """The text of a row, as a metric reads it."""

    question: str
    answer: str
    contexts: list[str]
    reference: str = ""
    earlier_turns: Sequence[Message] = ()
    tool_calls: Sequence[ToolCall] = ()  # those that led to this answer
    expected_calls: Sequence[ToolCall] | None = None


class Failure(NamedTuple):
    outcome: Outcome
    error: Exception
    provider_said: str = ""  # a client's exception often says no more than "Connection error"


@dataclass
class Recorder:
    """The adapters in `frameworks` fill it in, and it is stored as the score's Transcript."""

    case: Case
    endpoint: Endpoint | None = None  # without one the local judge answers
    helper: Endpoint | None = None  # of the embedding or System One model; None for the local one
    prompts: dict[str, str] = field(default_factory=dict)  # the lead's own, by step
    weights: str | None = None  # the local judge's, if they are not the shipped ones
    gold: Findings | None = None  # what a gold run is given in place of extracting it
    findings: Findings = field(default_factory=Findings)
    bases: list[Basis | None] = field(default_factory=list)  # of each verdict of the local judge
    calls: list[Call] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @property
    def exchanges(self) -> list[Exchange]:
        return [exchange for call in self.calls for exchange in call.exchanges]

    def gold_for(self, step: str) -> list[str] | None:
        """The claims or truths that a gold run supplies, so that the judge skips this step."""
        return getattr(self.gold, step, None)

    @contextmanager
    def step(self, name: str, *, by_helper: bool = False) -> Iterator[Call]:
        """Records the step's requests, and its exception, which a framework may turn into NaN."""
        call = Call(name, self.helper if by_helper else self.endpoint)
        self.calls.append(call)
        token = calling.set(call)
        try:
            yield call
        except Exception as error:
            self.blame(call, error)
            raise
        finally:
            calling.reset(token)

    def blame(self, call: Call, error: Exception) -> None:
        """Records the exception. The call's last exchange decides which outcome it gets."""
        if not (call.endpoint and call.exchanges):
            self.fail(Outcome.UNKNOWN, error)
            return
        call.reject_last()
        last = call.exchanges[-1]
        if fault := provider_fault(last):
            self.failures.append(Failure(fault, error, provider_message(last)))
        else:
            self.fail(judge_fault(last), error)

    def fail(self, outcome: Outcome, error: Exception) -> None:
        self.failures.append(Failure(outcome, error))
