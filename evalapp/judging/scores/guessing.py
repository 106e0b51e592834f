"""Guesses the tokens that a metric will take on a row, before any row has been scored.

The size of each prompt is that of the installed framework's, and a test holds it to that. The
length of a reply is an assumption, and a model that thinks before it answers writes much more.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from evalapp.judging.metrics.g_eval import G_EVAL
from labeling.datasets.models import Row

BYTES_A_TOKEN = 4
_ROWS_READ = 200
_SHORTEST_REPLY = 50  # tokens, for the JSON around a reply and one reason
_G_EVAL_PROMPT, _G_EVAL_REPLY = 220, 90  # tokens, without the steps, the rubric and the row


@dataclass(frozen=True)
class RowSize:
    """The mean over some rows."""

    tokens: Mapping[str, float]  # by field
    chunks: float


@dataclass(frozen=True)
class Request:
    """One kind of request. `reads` and `writes` give each field's text as a multiple of itself."""

    prompt_tokens: int
    reads: Mapping[str, float]
    writes: Mapping[str, float] = field(default_factory=dict)
    times: int = 1
    is_for_each_chunk: bool = False


# A list of claims is about as long as their text. Verdicts give a reason for each claim, and
# those of Ragas also repeat it.
_REQUESTS = {
    "ragas.faithfulness": (
        Request(580, {"question": 1, "answer": 1}, {"answer": 1.2}),
        Request(1140, {"answer": 1.2, "contexts": 1}, {"answer": 3}),
    ),
    "deepeval.faithfulness": (
        Request(270, {"contexts": 1}, {"contexts": 0.5}),
        Request(340, {"answer": 1}, {"answer": 1}),
        Request(340, {"answer": 1, "contexts": 0.5}, {"answer": 1}),
        Request(250, {}),
    ),
    "ragas.answer_relevancy": (Request(630, {"answer": 1}, times=3),),
    "deepeval.answer_relevancy": (
        Request(300, {"answer": 1}, {"answer": 1}),
        Request(330, {"question": 1, "answer": 1}, {"answer": 0.5}),
        Request(250, {"question": 1}),
    ),
    "ragas.factual_correctness": (
        Request(540, {"answer": 1}, {"answer": 1.2}),
        Request(1110, {"answer": 1.2, "reference": 1}, {"answer": 3}),
        Request(540, {"reference": 1}, {"reference": 1.2}),
        Request(1110, {"answer": 1, "reference": 1.2}, {"reference": 3}),
    ),
    "deepeval.contextual_relevancy": (
        Request(390, {"question": 1, "contexts": 1}, {"contexts": 1.2}, is_for_each_chunk=True),
        Request(240, {"question": 1, "contexts": 1}),
    ),
    "ragas.context_recall": (
        Request(1810, {"question": 1, "reference": 1, "contexts": 1}, {"reference": 2.5}),
    ),
    "deepeval.contextual_recall": (
        Request(310, {"reference": 1, "contexts": 1}, {"reference": 1.5}),
        Request(360, {"reference": 2.5}),
    ),
    "ragas.context_precision": (
        Request(1190, {"question": 1, "reference": 1, "contexts": 1}, is_for_each_chunk=True),
    ),
    "deepeval.contextual_precision": (
        Request(380, {"question": 1, "reference": 1, "contexts": 1}, {"contexts": 0.2}),
        Request(430, {"question": 1, "contexts": 0.2}),
    ),
    "deepeval.turn_relevancy": (
        Request(430, {"question": 1, "answer": 1, "earlier_turns": 1}),
        Request(250, {}),
    ),
    "deepeval.argument_correctness": (
        Request(680, {"question": 1, "tool_calls": 1}),
        Request(250, {"question": 1}),
    ),
    "ragas.agent_goal_accuracy_without_reference": (
        Request(830, {"question": 1, "answer": 1, "earlier_turns": 1, "tool_calls": 1}),
        Request(600, {}),
    ),
}


def can_guess(spec: str) -> bool:
    return spec in _REQUESTS


def can_guess_g_eval(options: Mapping[str, Any]) -> bool:
    """From criteria alone the judge writes its own steps, whose length is not known."""
    return bool(options.get("evaluation_steps"))


def guess_g_eval_tokens(options: dict[str, Any], size: RowSize) -> tuple[float, float]:
    """The tokens in and out for one row, which takes one request."""
    wording = "\n".join([*options["evaluation_steps"], *options.get("rubric", ())])
    row_tokens = sum(size.tokens[name] for name in G_EVAL.fields(options))
    tokens_in = _G_EVAL_PROMPT + len(wording.encode()) / BYTES_A_TOKEN + row_tokens
    return tokens_in, _G_EVAL_REPLY


def guess_tokens(spec: str, size: RowSize) -> tuple[float, float]:
    """The tokens in and out for one row."""
    tokens_in = tokens_out = 0.0
    for request in _REQUESTS[spec]:
        times = size.chunks if request.is_for_each_chunk else request.times
        tokens = dict(size.tokens)
        if request.is_for_each_chunk and size.chunks:
            tokens["contexts"] /= size.chunks
        tokens_in += times * (request.prompt_tokens + _text_tokens(request.reads, tokens))
        tokens_out += times * (_SHORTEST_REPLY + _text_tokens(request.writes, tokens))
    return tokens_in, tokens_out


def _text_tokens(multiples: Mapping[str, float], tokens: Mapping[str, float]) -> float:
    return sum(multiple * tokens[name] for name, multiple in multiples.items())


def mean_size(row_ids: Sequence[int]) -> RowSize:
    """Reads only some of many rows, spread evenly. A field's mean is over the rows that have it."""
    step = 1 + len(row_ids) // _ROWS_READ
    rows = list(Row.objects.filter(pk__in=row_ids[::step]))
    tokens = {}
    for name in ("question", "answer", "reference", "contexts"):
        texts = ["".join(getattr(row, name)) for row in rows]
        if name == "contexts":
            texts = ["".join(row.context_for_judge(with_tool_results=True)) for row in rows]
        lengths = [len(text.encode()) / BYTES_A_TOKEN for text in texts if text]
        tokens[name] = fmean(lengths or [0])
    # A metric reads these where a row has them, so their mean is over all rows.
    for name in ("earlier_turns", "tool_calls"):
        printed = [json.dumps(getattr(row, name), ensure_ascii=False) for row in rows]
        tokens[name] = fmean([len(text.encode()) / BYTES_A_TOKEN for text in printed] or [0])
    return RowSize(tokens, fmean([len(row.contexts) for row in rows if row.contexts] or [0]))
