"""The labelled rows as a pytest file for `deepeval test run`, which needs no evalapp."""

from collections.abc import Sequence
from pprint import pformat
from typing import Any

from evalapp.gate.config import KEY_VARIABLE
from evalapp.gate.requirements import Requirement
from evalapp.gate.rules import On
from evalapp.judging.metrics.declaration import DEEPEVAL, Helper, mode
from evalapp.judging.metrics.deepeval import break_directives
from evalapp.judging.metrics.options import CASE_FIELDS
from evalapp.judging.models import Judge
from evalapp.judging.pins.defining import Choice, define
from evalapp.stats.direction import Direction
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row
from labeling.errors import InputError

_FILE = '''\
"""Written by evalapp. Run it with: DEEPEVAL_TELEMETRY_OPT_OUT=1 deepeval test run THIS_FILE

DeepEval alone does not notice a judge that finds no claim or skips verdicts: `evalapp gate` does.
"""

import os
from importlib.metadata import version

import pytest
from deepeval import assert_test, metrics
from deepeval.models import OpenAIModel
from deepeval.models.system_one import TypeSafeModel
from deepeval.test_case import LLMTestCase, SingleTurnParams

DEEPEVAL_VERSION = {version!r}

# Each row: its id, its oracles, and its test case.
ROWS = {rows}


def pinned_metrics():
    return [
{metrics}
    ]


@pytest.mark.parametrize(("name", "oracles", "case"), ROWS, ids=[row[0] for row in ROWS])
def test_row(name, oracles, case):
    assert version("deepeval") == DEEPEVAL_VERSION, "The thresholds are for another version."
    assert_test(LLMTestCase(name=name, **case), pinned_metrics())
'''


def as_pytest(row_ids: Sequence[int], requirements: Sequence[Requirement]) -> str:
    choices = [_checked_choice(requirement) for requirement in requirements]
    metrics = (
        _metric_source(choice, requirement.rule.bar or 0)
        for choice, requirement in zip(choices, requirements, strict=True)
    )
    rows = [
        (" ".join(filter(None, (row.key, row.rag_version))), row.state.oracles, _case_fields(row))
        for batch in in_batches(row_ids)
        for row in Row.objects.filter(pk__in=batch).select_related("state").order_by("pk")
    ]
    return _FILE.format(
        version=define(choices[0])["framework_version"],
        rows=pformat(rows, width=100, sort_dicts=False),
        metrics="\n".join(metrics),
    )


def _checked_choice(requirement: Requirement) -> Choice:
    """Refuses a requirement that DeepEval alone cannot check as evalapp would."""
    choice, rule = requirement.choice, requirement.rule
    if choice is None or choice.metric.family != DEEPEVAL:
        raise InputError(f"`{rule}`: these tests take DeepEval's own metrics.")
    if rule.on != On.ROWS or rule.share < 1 or rule.direction == Direction.LOWER:
        raise InputError(f"`{rule}`: assert_test takes a lowest score for every row.")
    judge = choice.judge
    has_local_helper = mode(choice.options) != "llm" and not choice.helper
    obstacles = {
        "a local or recorded model": judge.kind != Judge.Kind.ENDPOINT or has_local_helper,
        "your own prompts": choice.prompts,
        "Azure's addresses": judge.api_version,
        "unwrapped fences": judge.unwrap_fences,
        "a judge that thinks in its replies": judge.strip_thinking,
        "a judge that refuses json_schema": "json_schema" in judge.refuses,
        "a judge that refuses the temperature": "temperature" in judge.refuses,
        "strict_mode, which sets its own threshold": choice.options.get("strict_mode"),
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise InputError(
                f"`{rule}`: the file cannot hold this pin, for {obstacle}. Use `evalapp gate`."
            )
    return choice


def _metric_source(choice: Choice, threshold: float) -> str:
    sampling = dict(define(choice)["sampling"])
    model = {"temperature": sampling.pop("temperature"), "generation_kwargs": sampling}
    options = choice.options | {"threshold": threshold}
    if "eval_mode" in choice.metric.options.model_fields:  # or the environment could change it
        options["eval_mode"] = mode(options)
    arguments = {name: repr(value) for name, value in options.items()}
    if "evaluation_params" in choice.metric.options.model_fields:
        with_defaults = choice.metric.options.model_validate(choice.options).model_dump()
        fields = with_defaults["evaluation_params"]
        listed = ", ".join(f"SingleTurnParams({name!r})" for name in fields)
        arguments |= {"name": repr(with_defaults["name"]), "evaluation_params": f"[{listed}]"}
    arguments["model"] = _model_source("OpenAIModel", choice.judge, model)
    if choice.helper:
        arguments[Helper.SYSTEM_ONE] = _model_source("TypeSafeModel", choice.helper, {})
    lines = "".join(f"            {name}={value},\n" for name, value in arguments.items())
    return f"        metrics.{choice.metric.class_name}(\n{lines}        ),"


def _model_source(kind: str, judge: Judge, settings: dict[str, Any]) -> str:
    variable = KEY_VARIABLE if judge.encrypted_key else judge.api_key_env
    values = {"model": judge.model, "base_url": judge.base_url, **settings}
    arguments = {name: repr(value) for name, value in values.items()}
    arguments["api_key"] = f"os.environ[{variable!r}]" if variable else repr("none")
    lines = "".join(f"                {name}={value},\n" for name, value in arguments.items())
    return f"{kind}(\n{lines}            )"


def _case_fields(row: Row) -> dict[str, Any]:
    values = {theirs: getattr(row, ours) for theirs, ours in CASE_FIELDS.items()}
    return {
        name: list(map(break_directives, value))
        if isinstance(value, list)
        else break_directives(value)
        for name, value in values.items()
        if value or name != "expected_output"
    }
