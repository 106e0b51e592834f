"""The local judge: a small English classifier that says whether one sentence entails another."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from evalapp.judging.environment import importing
from evalapp.judging.outcomes import CannotRun
from labeling.oracle.steps import Verdict
from labeling.text.overlap import closest

MODEL = "cross-encoder/nli-deberta-v3-small"
REVISION = "fa2804872c3b4bd748f38c0185cc85775361e735"
# It was trained on single sentences, and does worse than chance on a whole context.
PREMISES = 3
DEFINITION = {
    "model": MODEL,
    "revision": REVISION,
    "about": "a small English classifier, not a language model",
    "method": f"sentences as claims; best entailment by the {PREMISES} closest sentences",
}

# The tokenizer is not thread-safe, and torch already uses every core.
_one_at_a_time = threading.Lock()


class Reading(NamedTuple):
    premise: str
    contradiction: float
    entailment: float


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    readings: list[Reading]


def judge(claim: str, context_sentences: Sequence[str]) -> Judgement:
    readings = _read(claim, tuple(closest(claim, context_sentences, PREMISES)))
    if not readings:
        return Judgement(Verdict.UNSUPPORTED, "The chunks hold no sentence.", [])
    best, nearest = max(readings, key=lambda reading: reading.entailment), readings[0]
    if best.entailment > 0.5:
        return Judgement(
            Verdict.SUPPORTED, f"Entailed ({best.entailment:.2f}) by: {best.premise}", readings
        )
    # It takes an unrelated sentence for a contradiction, so only the closest may say so.
    if nearest.contradiction > 0.5:
        reason = f"Contradicted ({nearest.contradiction:.2f}) by: {nearest.premise}"
        return Judgement(Verdict.CONTRADICTED, reason, readings)
    reason = f"Not entailed ({best.entailment:.2f} at best) by the closest sentences."
    return Judgement(Verdict.UNSUPPORTED, reason, readings)


def _read(claim: str, premises: tuple[str, ...]) -> list[Reading]:
    with _one_at_a_time:
        return _classify(claim, premises) if premises else []


@lru_cache(maxsize=4096)  # every pin of a run asks about the same sentences
def _classify(claim: str, premises: tuple[str, ...]) -> list[Reading]:
    pairs = [(premise, claim) for premise in premises]
    odds = _model().predict(pairs, apply_softmax=True, show_progress_bar=False)
    return [
        Reading(premise, float(contradiction), float(entailment))
        for premise, (contradiction, entailment, _neutral) in zip(premises, odds, strict=True)
    ]


@cache
def _model() -> Any:
    try:
        with importing:
            from sentence_transformers import CrossEncoder
    except ImportError as error:
        raise CannotRun(
            "The local judge needs the `local` extra: install evalapp[local], then resume the run."
        ) from error
    try:
        return CrossEncoder(download(), device="cpu")
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise CannotRun(f"The local judge's model {MODEL} could not be loaded: {cause}") from error


def download() -> str:
    """The model's folder. Once its files are in the cache, no host is asked."""
    from huggingface_hub import hf_hub_download

    files = (
        "config.json",
        "tokenizer_config.json",
        "tokenizer.json",
        "special_tokens_map.json",
        "model.safetensors",
    )
    paths = [hf_hub_download(MODEL, name, revision=REVISION) for name in files]
    return str(Path(paths[0]).parent)
