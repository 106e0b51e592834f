"""The local judge: a small English classifier that says whether one sentence entails another."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from evalapp.judging.local.loading import load, one_at_a_time
from evalapp.work.waiting import waits_for
from labeling.oracle.steps import Verdict
from labeling.text.overlap import closest_passages

MODEL = "cross-encoder/nli-deberta-v3-small"
REVISION = "fa2804872c3b4bd748f38c0185cc85775361e735"
# The model was trained on single sentences, and does worse than chance on a whole context.
PREMISES = 3
# Pins hold this, so another word here makes other pins.
DEFINITION = {
    "kind": "local",
    "model": MODEL,
    "revision": REVISION,
    "about": "a small English classifier, not a language model",
    "method": f"sentences as claims; best entailment by the {PREMISES} closest sentences",
}


class Reading(NamedTuple):
    """The probabilities that one sentence of the chunks contradicts or entails the claim."""

    premise: str
    contradiction: float
    entailment: float


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    readings: list[Reading]

    @property
    def entailment(self) -> float:
        return max((reading.entailment for reading in self.readings), default=0.0)


def judge(claim: str, context_sentences: Sequence[str]) -> Judgement:
    premises = tuple(closest_passages(claim, context_sentences, PREMISES))
    waits_for("the local judge")
    with one_at_a_time:
        readings = _classify(claim, premises) if premises else []
    if not readings:
        return Judgement(Verdict.UNSUPPORTED, "The chunks hold no sentence.", [])
    best = max(readings, key=lambda reading: reading.entailment)
    nearest = readings[0]
    if best.entailment > 0.5:
        reason = f"Entailed ({best.entailment:.2f}) by: {best.premise}"
        return Judgement(Verdict.SUPPORTED, reason, readings)
    # The model takes an unrelated sentence for a contradiction, so only the closest may say so.
    if nearest.contradiction > 0.5:
        reason = f"Contradicted ({nearest.contradiction:.2f}) by: {nearest.premise}"
        return Judgement(Verdict.CONTRADICTED, reason, readings)
    reason = f"Not entailed ({best.entailment:.2f} at best) by the closest sentences."
    return Judgement(Verdict.UNSUPPORTED, reason, readings)


@lru_cache(maxsize=4096)  # every pin of a run asks about the same sentences
def _classify(claim: str, premises: tuple[str, ...]) -> list[Reading]:
    pairs = [(premise, claim) for premise in premises]
    probabilities = _model().predict(pairs, apply_softmax=True, show_progress_bar=False)
    return [
        Reading(premise, float(contradiction), float(entailment))
        for premise, (contradiction, entailment, _neutral) in zip(
            premises, probabilities, strict=True
        )
    ]


@cache
def _model() -> Any:
    return load("CrossEncoder", MODEL, REVISION)
