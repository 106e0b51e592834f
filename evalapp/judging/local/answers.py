"""The questions that the local models can answer. Each answer is recorded as an exchange."""

from collections.abc import Sequence
from typing import NamedTuple

from evalapp.judging.endpoints.exchanges import calling
from evalapp.judging.local import embeddings, nli, signals
from evalapp.judging.local.combiner import SHIPPED, WITHOUT_REMARKS, Combiner
from evalapp.judging.measurement.findings import Basis
from labeling.oracle.steps import Verdict
from labeling.text.sentence_claims import sentence_claims
from labeling.text.sentences import sentences

# Pins hold this, so another word or number here makes other pins.
DEFINITION = {
    "kind": "local",
    "model": nli.MODEL,
    "revision": nli.REVISION,
    "about": "a small classifier, not a language model",
    "method": f"sentences as claims; entailment and overlap, version {signals.VERSION}",
    **SHIPPED.as_definition(),
    # Embeddings answer DeepEval's questions of relevance, which entailment cannot.
    "relevance": f"cosine of {embeddings.MODEL}@{embeddings.REVISION}",
}
_RELEVANT_COSINE = 0.5
_MOST_NAMED_WORDS = 5


class Answer(NamedTuple):
    verdict: Verdict
    reason: str
    probability: float  # of a yes, on DeepEval's scale, where a yes starts at one half
    basis: Basis | None = None

    @property
    def is_yes(self) -> bool:
        return self.verdict == Verdict.SUPPORTED


def claims(text: str) -> list[str]:
    return [claim.text for claim in sentence_claims(text)]


def truths(texts: Sequence[str]) -> list[str]:
    return [sentence for text in texts for sentence in sentences(text)]


def supports(texts: Sequence[str], claim: str, combiner: Combiner) -> Answer:
    evidence = signals.gather(claim, texts)
    if evidence is None:
        _note({"claim": claim, "premise": ""}, {})
        return Answer(Verdict.UNSUPPORTED, "The chunks hold no sentence.", 0.0)
    basis = Basis(combiner.probability(evidence.signals), evidence.signals._asdict())
    _note({"claim": claim, "premise": evidence.window}, basis._asdict())
    verdict = combiner.verdict(evidence.signals)
    reason = _reason(verdict, evidence, combiner)
    return Answer(verdict, reason, combiner.centred(basis.probability), basis)


def is_useful(chunk: str, text: str) -> Answer:
    """A chunk is useful if it supports any claim of the text."""
    answers = [supports([chunk], claim, WITHOUT_REMARKS) for claim in claims(text) or [text]]
    return max(answers, key=lambda answer: answer.probability)


def is_relevant(statement: str, question: str) -> Answer:
    cosine = embeddings.cosine_of(statement, question)
    _note({"statement": statement, "question": question}, {"cosine": cosine})
    verdict = Verdict.SUPPORTED if cosine >= _RELEVANT_COSINE else Verdict.CONTRADICTED
    return Answer(verdict, f"Its cosine with the question is {cosine:.2f}.", cosine)


def _reason(verdict: Verdict, evidence: signals.Evidence, combiner: Combiner) -> str:
    probability = combiner.probability(evidence.signals)
    parts = [f"Chance of support: {probability:.1%}. A claim passes from {combiner.cut:.1%}."]
    if evidence.signals.remark:
        parts.append("It reads as a courtesy, or as saying that the chunks are silent.")
    if verdict != Verdict.SUPPORTED and evidence.missing:
        parts.append(f"No chunk holds: {', '.join(evidence.missing[:_MOST_NAMED_WORDS])}.")
    relation = "Contradicted by" if verdict == Verdict.CONTRADICTED else "Closest text"
    return " ".join([*parts, f"{relation}: {evidence.window}"])


def _note(request: object, reply: object) -> None:
    calling.get().note({"request": request, "reply": reply})
