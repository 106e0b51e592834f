"""The metrics of DeepEval."""

from collections.abc import Callable
from functools import partial

from evalapp.judging.metrics import options
from evalapp.judging.metrics.declaration import DEEPEVAL, WRAPPER, Metric, Split
from evalapp.judging.metrics.formulas import NotContradicted
from labeling.oracle.formulas import Oracle

_deepeval: Callable[..., Metric] = partial(
    Metric, DEEPEVAL, options=options.DeepEval, measure="deepeval_metrics.measure"
)
_WRAPPED = "context_precision context_recall context_entities_recall answer_relevance faithfulness"

# DeepEval reads the file or URL named in `[DEEPEVAL:IMAGE:…]` and sends it to the judge.
DIRECTIVE = "[DEEPEVAL:"


def defused(text: str) -> str:
    return text.replace(DIRECTIVE, DIRECTIVE.replace(":", " :"))


METRICS = (
    _deepeval(
        "faithfulness",
        "FaithfulnessMetric",
        asks="Does any claim of the answer contradict the truths that a judge finds in the chunks?",
        formula="Claims that are not contradicted ÷ claims.",
        caveat="Unsupported claims pass without penalize_ambiguous_claims, and a fact that is "
        "missing from the truths looks like a wrong verdict.",
        needs=("question", "answer", "contexts"),
        oracle=Oracle.FAITHFULNESS,
        splits=Split.CLAIMS,
        label_formula=NotContradicted(),
        options=options.DeepEvalFaithfulness,
    ),
    _deepeval(
        "contextual_precision",
        "ContextualPrecisionMetric",
        asks="Was each chunk at all useful for arriving at the reference?",
        formula="Mean of precision@k over the ranks k of the useful chunks.",
        caveat="One call judges all chunks, and only its order ties a verdict to a chunk.",
        needs=("question", "reference", "contexts"),
        oracle=Oracle.CONTEXT_PRECISION,
        splits=Split.CHUNKS,
    ),
    _deepeval(
        "contextual_recall",
        "ContextualRecallMetric",
        asks="Can each sentence of the reference be attributed to the chunks?",
        formula="Attributed sentences ÷ sentences.",
        caveat="A verdict does not name its sentence, so a dropped one goes unnoticed.",
        needs=("question", "reference", "contexts"),
        oracle=Oracle.CONTEXT_RECALL,
        splits=Split.ONE_CALL,
    ),
    _deepeval(
        "contextual_relevancy",
        "ContextualRelevancyMetric",
        asks="Is each statement in the chunks relevant to the question?",
        formula="Relevant statements ÷ statements of all chunks.",
        caveat="A long chunk scores low even if it holds the answer.",
        needs=("question", "contexts"),
    ),
    _deepeval(
        "answer_relevancy",
        "AnswerRelevancyMetric",
        asks="Is each statement of the answer relevant to the question?",
        formula="Statements that are not irrelevant ÷ statements.",
        caveat="It says nothing of truth, and has only its name in common with that of Ragas.",
        needs=("question", "answer"),
    ),
    _deepeval(
        "g_eval",
        "GEval",
        asks="How well does the row meet your own criteria or steps?",
        formula="The judge's mark from 0 to 10, ÷ 10. Weighted by its log-probabilities for "
        "the models that DeepEval knows to give them.",
        caveat="From criteria the judge writes new steps for each row. Your own are steadier.",
        needs=("question", "answer"),
        options=options.GEval,
        writes=True,
    ),
    Metric(
        WRAPPER,
        "ragas",
        "RagasMetric",
        asks="What do five legacy Ragas metrics say?",
        formula="Mean of context precision, context recall, context entity recall, answer "
        "relevancy and faithfulness.",
        caveat="One NaN among the five makes it NaN.",
        needs=("question", "answer", "contexts", "reference"),
        options=options.Wrapper,
        measure="deepeval_wrapper.measure",
        files=tuple(f"ragas/metrics/_{name}.py" for name in _WRAPPED.split()),
        writes=True,
    ),
)
