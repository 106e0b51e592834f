"""Turns the options of a GEval into the arguments of DeepEval's class."""

from typing import Any

from deepeval.metrics.g_eval import Rubric
from deepeval.test_case import SingleTurnParams

from evalapp.judging.metrics.g_eval import OUR_OPTIONS, levels_of


def g_eval_arguments(options: dict[str, Any]) -> dict[str, Any]:
    rubric = [
        Rubric(score_range=(level.lowest, level.highest), expected_outcome=level.outcome)
        for level in levels_of(options)
    ]
    theirs = {name: value for name, value in options.items() if name not in OUR_OPTIONS}
    return theirs | {
        "evaluation_params": [SingleTurnParams(name) for name in options["evaluation_params"]],
        "criteria": options["criteria"] or None,
        "evaluation_steps": options["evaluation_steps"] or None,
        "rubric": rubric or None,
    }
