"""Tells which metric of Ragas or DeepEval, present or past, a column is named for."""

import re
from functools import lru_cache

from evalapp.files.columns.names import plain_name

# A column with exactly one of these names holds scores, whatever its values look like.
_CERTAIN_METRICS = re.compile(
    r"faithfulness(_with_hhem)?|answer_(relevancy|correctness|similarity)|semantic_similarity"
    r"|context(ual)?_(precision|recall|relevancy|utilization|entity_recall)|factual_correctness"
)
# Other names for the metrics that have an oracle of their own, and plain respellings.
_METRIC_BY_SYNONYM = {
    "llm_context_precision_with_reference": "context_precision",
    "llm_context_precision_without_reference": "context_utilization",
    "context_precision_with_reference": "context_precision",
    "context_precision_without_reference": "context_utilization",
    "llm_context_recall": "context_recall",
    "answer_relevance": "answer_relevancy",
    "response_relevancy": "answer_relevancy",
    "context_entities_recall": "context_entity_recall",
}
# A column such as `bias` or `summary` may hold something else, so its values have to decide.
_OTHER_METRICS = re.compile(
    r"(non_llm|id_based)_context_(precision|recall)(_with_reference)?|context(ual)?_relevance"
    r"|noise_sensitivity(_(ir)?relevant)?|(nv|answer)_accuracy|nv_context_relevance"
    r"|(nv_)?response_groundedness|non_llm_string_similarity|string_present|exact_match"
    r"|bleu|rouge|chrf|summary|summarization|quoted_spans_alignment|topic_adherence"
    r"|harmfulness|maliciousness|coherence|correctness|conciseness"
    r"|hallucination|bias|toxicity|citation_faithfulness|prompt_alignment|json_correctness"
    r"|pii_leakage|non_advice|misuse|role_violation|pattern_match|ragas"
    r"|turn_(faithfulness|relevancy)|(tool|argument)_correctness|tool_call_(accuracy|f1)"
    r"|agent_goal_accuracy(_with(out)?_reference)?"
)
_G_EVAL = re.compile(r"(^|_)g_?eval$")  # DeepEval's `Correctness (GEval)`
# The words around a metric's name in `ragas_faithfulness` and `Faithfulness Score`.
_AFFIX = "ragas|deep_?eval|scores?|metrics?|eval|evaluation"
_NAME_BETWEEN_AFFIXES = re.compile(rf"(?:(?:{_AFFIX})_)*(.+?)(?:_(?:{_AFFIX}))*")
# The steps of a path after the metric's name, in `toxicity/v1/score` and `metrics.bias.value`.
_AFTER_THE_NAME = re.compile(r"scores?|value|v\d+")


@lru_cache(maxsize=4096)
def certain_metric(column: str) -> str | None:
    """The metric of a column that surely holds scores, such as `Faithfulness`."""
    name = plain_name(_without_options(column))
    return name if _CERTAIN_METRICS.fullmatch(name) else None


@lru_cache(maxsize=4096)
def metric_named(column: str) -> str | None:
    """The metric that a column's name suggests, however loosely, as `metrics.bias.value` does."""
    if metric := certain_metric(column):
        return metric
    if _G_EVAL.search(plain_name(column)):
        return "g_eval"
    path = re.split(r"[./]", _without_options(column))
    while len(path) > 1 and _AFTER_THE_NAME.fullmatch(plain_name(path[-1])):
        path.pop()
    match = _NAME_BETWEEN_AFFIXES.fullmatch(plain_name(path[-1]))
    if not match:
        return None
    name = _METRIC_BY_SYNONYM.get(match[1], match[1])
    return name if _CERTAIN_METRICS.fullmatch(name) or _OTHER_METRICS.fullmatch(name) else None


def _without_options(column: str) -> str:
    """Ragas adds a metric's options to its name: `factual_correctness(mode=f1)`."""
    return column.partition("(")[0]
