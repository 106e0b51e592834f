"""Which metrics can read the results of tools as context, after the chunks."""

from collections.abc import Mapping
from typing import Any

from evalapp.judging.metrics.declaration import WRAPPER, Metric
from evalapp.judging.metrics.g_eval import is_drafted_for_chunks
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle

# The name of the option in a spec, and of the key in a pin's definition. It is no option of a
# framework's, and its default depends on the rows, so no metric declares it.
TOOL_RESULTS = "tool_results"


def judges_against_sources(metric: Metric, options: Mapping[str, Any]) -> bool:
    """False for a metric that judges the chunks themselves, since no retriever found a result."""
    judges_chunks = (
        metric.oracle == Oracle.CONTEXT_PRECISION
        or metric.name == "contextual_relevancy"
        or is_drafted_for_chunks(options)
    )
    return "contexts" in metric.fields(dict(options)) and not judges_chunks


def can_read_tool_results(metric: Metric, options: Mapping[str, Any]) -> bool:
    # The wrapper gives one list of chunks to five metrics, and one of those ranks them.
    return judges_against_sources(metric, options) and metric.family != WRAPPER


def parse_tool_results(value: Any, metric: Metric, options: Mapping[str, Any]) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false"):
        raise InputError(f"{metric.spec}: {TOOL_RESULTS} is true or false.")
    if word == "true" and not can_read_tool_results(metric, options):
        raise InputError(
            f"{metric.spec} cannot take {TOOL_RESULTS}=true: it ranks the chunks, or reads none."
        )
    return word == "true"
