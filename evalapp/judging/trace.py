"""One measurement as it happens: the text, the way to the judge, and all that is said."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from evalapp.judging import nli
from evalapp.judging.exchanges import Endpoint, Recorder
from evalapp.judging.replies import Exchange
from labeling.text.sentences import draft_claims, sentences


@dataclass(frozen=True)
class Case:
    question: str
    answer: str
    contexts: list[str]


@dataclass
class JudgeVerdict:
    verdict: str  # in the framework's own words
    reason: str | None = None
    claim: str | None = None  # as the judge repeated it, where the framework asks for that


@dataclass
class Findings:
    """None where the measurement never got that far."""

    claims: list[str] | None = None
    verdicts: list[JudgeVerdict] | None = None
    truths: list[str] | None = None
    reason: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


class Trace:
    def __init__(self, case: Case, endpoint: Endpoint | None) -> None:
        """Without an endpoint the local judge answers."""
        self.case = case
        self.endpoint = endpoint
        self.recorder = Recorder(endpoint)
        self.findings = Findings()
        self.failure: Exception | None = None

    @property
    def exchanges(self) -> list[Exchange]:
        return self.recorder.exchanges

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Keeps a step's exception, which a framework may swallow on its way to a NaN."""
        self.recorder.step, self.failure = name, None
        try:
            yield
        except Exception as error:
            self.failure = error
            raise

    def local_claims(self) -> list[str]:
        return [draft.text for draft in draft_claims(self.case.answer)]

    def local_truths(self) -> list[str]:
        return [sentence for chunk in self.case.contexts for sentence in sentences(chunk)]

    def local_verdicts(self) -> list[tuple[str, nli.Judgement]]:
        truths = self.local_truths()
        judged = [(claim, nli.judge(claim, truths)) for claim in self.findings.claims or ()]
        for claim, judgement in judged:
            premises = [reading.premise for reading in judgement.readings]
            self.recorder.note(
                request={"claim": claim, "premises": premises},
                reply={"readings": [reading._asdict() for reading in judgement.readings]},
            )
        return judged
