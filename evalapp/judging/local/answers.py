"""The questions that the local models can answer. Each answer is recorded as an exchange."""

from collections.abc import Sequence
from typing import NamedTuple

from evalapp.judging.endpoints.exchanges import calling
from evalapp.judging.local import embeddings, nli
from labeling.oracle.steps import Verdict
from labeling.text.sentences import draft_claims, sentences

# Embeddings answer DeepEval's questions of relevance, which entailment cannot. Pins hold this text.
DEFINITION = nli.DEFINITION | {"relevance": f"cosine of {embeddings.MODEL}@{embeddings.REVISION}"}
_RELEVANT_COSINE = 0.5


class Answer(NamedTuple):
    verdict: Verdict
    reason: str
    probability: float  # of a yes

    @property
    def is_yes(self) -> bool:
        return self.verdict == Verdict.SUPPORTED


def claims(text: str) -> list[str]:
    return [draft.text for draft in draft_claims(text)]


def truths(texts: Sequence[str]) -> list[str]:
    return [sentence for text in texts for sentence in sentences(text)]


def supports(texts: Sequence[str], claim: str) -> Answer:
    judged = nli.judge(claim, truths(texts))
    request = {"claim": claim, "premises": [reading.premise for reading in judged.readings]}
    _note(request, {"readings": [reading._asdict() for reading in judged.readings]})
    return Answer(judged.verdict, judged.reason, judged.entailment)


def is_useful(chunk: str, text: str) -> Answer:
    """A chunk is useful if it supports any claim of the text."""
    answers = [supports([chunk], claim) for claim in claims(text) or [text]]
    return max(answers, key=lambda answer: answer.probability)


def is_relevant(statement: str, question: str) -> Answer:
    cosine = embeddings.cosine_of(statement, question)
    _note({"statement": statement, "question": question}, {"cosine": cosine})
    verdict = Verdict.SUPPORTED if cosine >= _RELEVANT_COSINE else Verdict.CONTRADICTED
    return Answer(verdict, f"Its cosine with the question is {cosine:.2f}.", cosine)


def _note(request: object, reply: object) -> None:
    calling.get().note({"request": request, "reply": reply})
