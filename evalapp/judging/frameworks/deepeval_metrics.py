"""DeepEval's own metrics. Each row gets a new metric object, since one holds its row's state."""

import asyncio
import inspect
from functools import partial
from typing import Any

import deepeval.metrics
from deepeval.errors import ContextWindowExceededError
from deepeval.test_case import SingleTurnParams

from evalapp.judging.frameworks.deepeval_judge import Judge, test_case
from evalapp.judging.frameworks.deepeval_system_one import SystemOne
from evalapp.judging.measurement.findings import Findings, JudgeVerdict
from evalapp.judging.measurement.recording import Trace
from evalapp.judging.metrics.declaration import Metric, Split, mode
from evalapp.judging.metrics.templates import fill
from evalapp.judging.outcomes import Outcome


def measure(trace: Trace, metric: Metric, options: dict[str, Any]) -> float:
    kind, judge = getattr(deepeval.metrics, metric.class_name), Judge(trace, metric)
    case = test_case(trace, metric.fields(options))
    scorer = kind(model=judge, **_arguments(trace, metric, options), **_template(kind, trace))
    try:
        if scorer.async_mode:
            # This waits for a call that is still out when another has failed: it is paid for.
            return float(asyncio.run(scorer.a_measure(case, _show_indicator=False)))
        return float(scorer.measure(case, _show_indicator=False))
    except ContextWindowExceededError as error:
        trace.fail(Outcome.CONTEXT_TOO_LONG, error)
        raise
    except Exception as error:
        if judge.unread and not trace.failures:
            trace.blame(judge.unread, error)
        raise
    finally:
        _keep(scorer, metric, trace.findings)
        if cause := getattr(scorer, "system_one_fallback_reason", None):
            told = f"The judge decided in System One's place, after {cause}"
            trace.fail(Outcome.MODE_FALLBACK, RuntimeError(told))


def _arguments(trace: Trace, metric: Metric, options: dict[str, Any]) -> dict[str, Any]:
    if mode(options) != "llm":
        return options | {"system_one_model": SystemOne(trace, metric)}
    if "evaluation_params" not in options:
        return options
    return options | {
        "evaluation_params": [SingleTurnParams(name) for name in options["evaluation_params"]],
        "criteria": options["criteria"] or None,
        "evaluation_steps": options["evaluation_steps"] or None,
    }


def _template(kind: Any, trace: Trace) -> dict[str, type]:
    if not trace.prompts:
        return {}
    default = inspect.signature(kind).parameters["evaluation_template"].default
    methods = {step: staticmethod(partial(_render, text)) for step, text in trace.prompts.items()}
    return {"evaluation_template": type("OwnTemplate", (default,), methods)}


def _render(template: str, /, **values: Any) -> str:
    return fill(template, values)


def _keep(scorer: Any, metric: Metric, findings: Findings) -> None:
    """Whatever the metric object has come to hold."""
    held = vars(scorer)
    findings.reason = None if held.get("reason") is None else str(held["reason"]) or None
    findings.truths = held.get("truths", findings.truths)
    findings.claims = held.get("claims", held.get("statements", findings.claims))
    findings.steps = held.get("evaluation_steps")
    if parts := held.get("score_breakdown"):
        findings.parts = {one["question"]: one["value"] for one in parts}
    if "verdicts_list" in held:
        by_chunk = enumerate(held["verdicts_list"])
        findings.statements = [_verdict(one, n) for n, chunk in by_chunk for one in chunk.verdicts]
    elif (verdicts := held.get("verdicts")) is None:
        return
    elif metric.splits == Split.CHUNKS:
        findings.chunk_verdicts = [_verdict(one, n) for n, one in enumerate(verdicts)]
    elif metric.splits == Split.ONE_CALL:
        findings.statements = [_verdict(one) for one in verdicts]
    else:
        findings.verdicts = [_verdict(one) for one in verdicts]


def _verdict(verdict: Any, chunk: int | None = None) -> JudgeVerdict:
    said = verdict.model_dump(mode="json")
    return JudgeVerdict(said["verdict"], said["reason"], said.get("statement"), chunk)
