"""The System One model that DeepEval is given: its own hosted one, or the local judge."""

from functools import cache
from typing import Any

from deepeval.models import DeepEvalBaseSystemOneModel
from deepeval.models.system_one import NoulAnswer, ScoreAnswer, SystemOneAnswers, TypeSafeModel

from evalapp.judging.endpoints.exchanges import client_arguments
from evalapp.judging.local import system_one
from evalapp.judging.measurement.recording import Trace
from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.outcomes import Outcome


class SystemOne(DeepEvalBaseSystemOneModel):
    def __init__(self, trace: Trace, metric: Metric) -> None:
        self.trace, self.metric = trace, metric
        super().__init__(trace.helper.model if trace.helper else "local")

    def load_model(self) -> Any:
        helper = self.trace.helper
        return helper and _model(helper.base_url, helper.model)

    def get_model_name(self) -> str:
        return str(self.name)

    def decide(self, state: Any, questions: dict[str, Any]) -> tuple[SystemOneAnswers, None]:
        with self.trace.step("system_one", helped=True):
            if self.model:
                answers = self.model.decide(state, questions)[0]
            else:
                answers = self._local(state, questions)
        if unanswered := questions.keys() - answers.nouls.keys() - answers.scores.keys():
            error = ValueError(f"System One did not answer {', '.join(sorted(unanswered))}.")
            self.trace.fail(Outcome.VERDICT_MISMATCH, error)
        if not all(0 <= one.probability <= 1 for one in answers.nouls.values()):
            self.trace.fail(Outcome.INVALID_JSON, ValueError("A probability is not within 0..1."))
        return answers, None

    async def a_decide(
        self, state: Any, questions: dict[str, Any]
    ) -> tuple[SystemOneAnswers, None]:
        return self.decide(state, questions)

    def _local(self, state: Any, questions: dict[str, Any]) -> SystemOneAnswers:
        name, case = self.metric.name, self.trace.case
        if "test_case" not in state:  # hybrid: the question's key names the item to judge
            items = {key: one.instructions[key.partition("_")[0]] for key, one in questions.items()}
            odds = {key: system_one.on(name, case, item).probability for key, item in items.items()}
            return SystemOneAnswers(nouls={k: NoulAnswer(probability=p) for k, p in odds.items()})
        first, second, share = system_one.on_the_whole(name, case)
        level = 3 * share
        spread = {n: max(0, 1 - abs(level - n)) for n in range(4)}
        grade = ScoreAnswer(score=level, probabilities=spread, confidence=max(spread.values()))
        nouls = {"q_0": NoulAnswer(probability=first), "q_1": NoulAnswer(probability=second)}
        return SystemOneAnswers(nouls=nouls, scores={"q_2": grade})


@cache
def _model(base_url: str, model: str) -> TypeSafeModel:
    return TypeSafeModel(model=model, **client_arguments(base_url))
