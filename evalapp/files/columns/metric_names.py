"""Which metric of Ragas or DeepEval, present or past, a column is named for."""

import re
from functools import lru_cache

from evalapp.files.columns.names import plain_name

# A column of exactly such a name is a score, and a value in it that is none is a fault.
_CERTAIN = re.compile(
    r"faithfulness(_with_hhem)?|answer_(relevancy|correctness|similarity)|semantic_similarity"
    r"|context(ual)?_(precision|recall|relevancy|utilization|entity_recall)|factual_correctness"
)
# Other names for the metrics that have an oracle of their own, and plain respellings.
_SAME_AS = {
    "llm_context_precision_with_reference": "context_precision",
    "llm_context_precision_without_reference": "context_utilization",
    "context_precision_with_reference": "context_precision",
    "context_precision_without_reference": "context_utilization",
    "llm_context_recall": "context_recall",
    "answer_relevance": "answer_relevancy",
    "response_relevancy": "answer_relevancy",
    "context_entities_recall": "context_entity_recall",
}
_OTHERS = re.compile(
    r"(non_llm|id_based)_context_(precision|recall)(_with_reference)?|context(ual)?_relevance"
    r"|noise_sensitivity(_(ir)?relevant)?|(nv|answer)_accuracy|nv_context_relevance"
    r"|(nv_)?response_groundedness|non_llm_string_similarity|string_present|exact_match"
    r"|bleu|rouge|chrf|summary|summarization|quoted_spans_alignment|topic_adherence"
    r"|harmfulness|maliciousness|coherence|correctness|conciseness"
    r"|hallucination|bias|toxicity|citation_faithfulness|prompt_alignment|json_correctness"
    r"|pii_leakage|non_advice|misuse|role_violation|pattern_match|ragas"
)
_G_EVAL = re.compile(r"(^|_)g_?eval$")
# ragas_faithfulness, Faithfulness Score, metrics.faithfulness, FaithfulnessMetric
_AFFIX = "ragas|deep_?eval|scores?|metrics?|eval|evaluation"
_AROUND = re.compile(rf"(?:(?:{_AFFIX})_)*(.+?)(?:_(?:{_AFFIX}))*")
# toxicity/v1/score, metrics.bias.value
_AFTER_THE_NAME = re.compile(r"scores?|value|v\d+")


@lru_cache(maxsize=4096)
def certain_metric(column: str) -> str | None:
    found = _CERTAIN.fullmatch(plain_name(column.partition("(")[0]))
    return found[0] if found else None


@lru_cache(maxsize=4096)
def metric_named(column: str) -> str | None:
    if metric := certain_metric(column):
        return metric
    if _G_EVAL.search(plain_name(column)):
        return "g_eval"
    path = re.split(r"[./]", column.partition("(")[0])
    while len(path) > 1 and _AFTER_THE_NAME.fullmatch(plain_name(path[-1])):
        path.pop()
    match = _AROUND.fullmatch(plain_name(path[-1]))
    name = _SAME_AS.get(match[1], match[1]) if match else ""
    return name if _CERTAIN.fullmatch(name) or _OTHERS.fullmatch(name) else None
