"""The local embedding model."""

from functools import cache, lru_cache
from typing import Any

from evalapp.judging.local.loading import load, one_at_a_time
from evalapp.work.waiting import waits_for

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
FILES = ("modules.json", "1_Pooling/config.json", "sentence_bert_config.json")
DEFINITION = {"kind": "local", "model": MODEL, "revision": REVISION}


def embed(text: str) -> list[float]:
    waits_for("the local embedding model")
    with one_at_a_time:
        return _encode(text)


def cosine_of(first: str, second: str) -> float:
    """The cosine, kept within 0..1. The model's vectors have length 1."""
    cosine = sum(x * y for x, y in zip(embed(first), embed(second), strict=True))
    return min(1.0, max(0.0, cosine))


@lru_cache(maxsize=1024)
def _encode(text: str) -> list[float]:
    # One text at a time: in a batch, padding would let its neighbours move the last digits.
    return [float(number) for number in _model().encode(text, show_progress_bar=False)]


@cache
def _model() -> Any:
    return load("SentenceTransformer", MODEL, REVISION, FILES)
