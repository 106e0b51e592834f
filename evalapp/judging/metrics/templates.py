"""Reads a metric's default prompts from the installed framework, and checks a lead's prompts."""

import ast
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables

from evalapp.judging.metrics.declaration import DEEPEVAL, Metric
from evalapp.judging.metrics.g_eval import G_EVAL, marks_of
from evalapp.judging.metrics.installed import read_installed
from labeling.errors import InputError

MAX_PROMPT = 50_000
EXAMPLES = ".examples"  # after the name of a step of Ragas

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# The values with which DeepEval renders its templates for a row of text, with no rubric.
_TEXT_ONLY = {"multimodal": False, "rubric": None, "score_range": (0, 10)}
_MARKING_STEP = "generate_evaluation_results"  # the one step of GEval that shows a rubric
_MARKS_ASKED_FOR = re.compile(r"an integer between (\d+) and (\d+)")
# These placeholders bring the row's text. Without them the judge would have nothing to judge.
_ROW_TEXT = {
    "actual_output",
    "assistant_output",
    "claims",
    "context",
    "context_to_display",
    "contexts",
    "expected_output",
    "input",
    "reference_context",
    "retrieval_context",
    "sliding_window",
    "statements",
    "stringified_tools_called",
    "test_case_content",
}


@cache
def default_prompts(metric: Metric) -> dict[str, str]:
    """By step. A step of Ragas has an instruction, and keeps its examples unless given others."""
    if metric.family == DEEPEVAL:
        return _deepeval_prompts(metric.class_name, _TEXT_ONLY)
    prompts: dict[str, str] = {}
    for step, prompt in metric.ragas_prompts.items():
        prompts[step] = _ragas_instruction(prompt.file, prompt.class_name)
        prompts[step + EXAMPLES] = ""
    return prompts


def default_prompts_with(metric: Metric, options: dict[str, Any]) -> dict[str, str]:
    """As the framework words them under these options. A rubric changes GEval's prompt."""
    if not options.get("rubric"):
        return default_prompts(metric)
    values = _TEXT_ONLY | {"rubric": "{{ rubric }}", "score_range": marks_of(options)}
    return _deepeval_prompts(metric.class_name, values)


def check_prompts_fit_rubric(options: dict[str, Any], prompts: Mapping[str, str]) -> None:
    """A judge that is asked for marks on another scale would give wrong scores and no error."""
    prompt = prompts.get(_MARKING_STEP)
    if prompt is None or options.get("strict_mode"):
        return
    has_rubric, shows_rubric = bool(options.get("rubric")), "rubric" in PLACEHOLDER.findall(prompt)
    if shows_rubric and not has_rubric:
        raise InputError(f"The prompt {_MARKING_STEP} shows a rubric, so give the option rubric.")
    if has_rubric and not shows_rubric:
        raise InputError(f"With a rubric, the prompt {_MARKING_STEP} needs {{{{ rubric }}}}.")
    lowest, highest = marks_of(options)
    asked = _MARKS_ASKED_FOR.search(prompt)
    if has_rubric and asked and asked.groups() != (str(lowest), str(highest)):
        raise InputError(
            f"The prompt {_MARKING_STEP} asks for {asked[0]}, "
            f"and the rubric runs from {lowest} to {highest}. Change one of them."
        )


def changed_prompts(metric: Metric, texts: Mapping[str, str]) -> dict[str, str]:
    """The prompts that differ from the framework's. Raises InputError if one cannot be used."""
    defaults = default_prompts(metric)
    changed = {}
    for step, typed in texts.items():
        if step not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"{metric.spec} has no prompt {step!r}. It has: {known}.")
        text = typed.replace("\r\n", "\n").strip()
        if len(text) > MAX_PROMPT:
            raise InputError(f"The prompt {step} is over {MAX_PROMPT:,} characters.")
        if text and text != defaults[step].strip():
            if metric.family == DEEPEVAL:
                optional = {"rubric"} if (metric, step) == (G_EVAL, _MARKING_STEP) else set()
                _check_placeholders(step, text, defaults[step], optional)
            changed[step] = text
            if step.endswith(EXAMPLES):
                parse_examples(step, text)  # only to check their shape
    return changed


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Replaces each `{{ name }}` in one pass. Unlike Jinja it evaluates nothing."""
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)


def parse_examples(step: str, text: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    try:
        return [({**example["input"]}, {**example["output"]}) for example in json.loads(text)]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        shape = '[{"input": {...}, "output": {...}}]'
        raise InputError(f"{step} must be JSON of the shape {shape}.") from error


def _check_placeholders(step: str, text: str, default: str, optional: set[str]) -> None:
    known = set(PLACEHOLDER.findall(default)) | optional
    used = set(PLACEHOLDER.findall(text))
    if "{%" in text or re.search(r"\{\{\s*[A-Za-z_]", PLACEHOLDER.sub("", text)):
        raise InputError(f"The prompt {step} is text, not Jinja: only {{{{ name }}}} is filled in.")
    if unknown := used - known:
        listed = ", ".join(sorted(known))
        raise InputError(f"The prompt {step} has no {{{{ {min(unknown)} }}}}. It has: {listed}.")
    if step != "generate_reason" and (missing := (known & _ROW_TEXT) - used):
        raise InputError(
            f"The prompt {step} needs {{{{ {min(missing)} }}}}, or the judge is blind."
        )


def _ragas_instruction(file: str, class_name: str) -> str:
    """Reads it from the source of the prompt's class, since importing Ragas takes seconds."""
    module = ast.parse(read_installed(file))
    classes = (node for node in module.body if isinstance(node, ast.ClassDef))
    prompt_class = next(node for node in classes if node.name == class_name)
    for statement in prompt_class.body:
        match statement:
            case ast.Assign([ast.Name("instruction")], ast.Constant(str(text))):
                return text
            case ast.AnnAssign(ast.Name("instruction"), _, ast.Constant(str(text))):
                return text
    raise LookupError(f"{class_name} in {file} has no instruction.")


def _deepeval_prompts(class_name: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """DeepEval's Jinja templates, rendered so that only their placeholders are left."""
    stored = json.loads(read_installed(DEEPEVAL.templates[0]))
    jinja = jinja2.Environment()
    fixed = {**settings, "_fragments": stored["_fragments"], "_additional_context": None}
    prompts = {}
    for step, source in stored[class_name].items():
        if not step.startswith("_") and "trace" not in step:
            names = find_undeclared_variables(jinja.parse(source))
            values = {name: "" if "multimodal" in name else f"{{{{ {name} }}}}" for name in names}
            prompts[step] = jinja.from_string(source).render(values | fixed)
    return prompts
