"""A metric's prompts as text: the framework's own, and the rules for a lead's."""

import ast
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables

from evalapp.judging.metrics.declaration import DEEPEVAL, Metric
from evalapp.judging.metrics.installed import read_installed
from labeling.errors import InputError

MAX_PROMPT = 50_000
EXAMPLES = ".examples"  # after the name of a step of Ragas

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_TEXT_ONLY = {"multimodal": False, "rubric": None, "score_range": (0, 10)}
# Without these the judge would give its verdict on nothing.
_ROW_TEXT = {"actual_output", "claims", "context", "context_to_display", "expected_output"}
_ROW_TEXT |= {"input", "retrieval_context", "statements", "test_case_content"}


@cache
def default_prompts(metric: Metric) -> dict[str, str]:
    """By step. A step of Ragas has an instruction, and keeps its examples unless given others."""
    if metric.family == DEEPEVAL:
        return _deepevals(metric.class_name)
    prompts: dict[str, str] = {}
    for step, prompt in metric.ragas_prompts.items():
        prompts |= {step: _instruction(prompt.file, prompt.class_name), step + EXAMPLES: ""}
    return prompts


def own_prompts(metric: Metric, given: Mapping[str, str]) -> dict[str, str]:
    """Those that differ from the framework's, checked."""
    defaults, own = default_prompts(metric), {}
    for step, typed in given.items():
        if step not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"{metric.spec} has no prompt {step!r}. It has: {known}.")
        text = typed.replace("\r\n", "\n").strip()
        if len(text) > MAX_PROMPT:
            raise InputError(f"The prompt {step} is over {MAX_PROMPT:,} characters.")
        if text and text != defaults[step].strip():
            if metric.family == DEEPEVAL:
                _check_placeholders(step, text, defaults[step])
            own[step] = text
            if step.endswith(EXAMPLES):
                examples(step, text)
    return own


def fill(template: str, values: Mapping[str, Any]) -> str:
    """One pass over `{{ name }}`. Unlike Jinja it evaluates nothing."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def examples(step: str, text: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    try:
        return [({**one["input"]}, {**one["output"]}) for one in json.loads(text)]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        shape = '[{"input": {...}, "output": {...}}]'
        raise InputError(f"{step} must be JSON of the shape {shape}.") from error


def _check_placeholders(step: str, text: str, default: str) -> None:
    known, used = set(_PLACEHOLDER.findall(default)), set(_PLACEHOLDER.findall(text))
    if "{%" in text or re.search(r"\{\{\s*[A-Za-z_]", _PLACEHOLDER.sub("", text)):
        raise InputError(f"The prompt {step} is text, not Jinja: only {{{{ name }}}} is filled in.")
    if unknown := used - known:
        listed = ", ".join(sorted(known))
        raise InputError(f"The prompt {step} has no {{{{ {min(unknown)} }}}}. It has: {listed}.")
    if step != "generate_reason" and (missing := (known & _ROW_TEXT) - used):
        raise InputError(
            f"The prompt {step} needs {{{{ {min(missing)} }}}}, or the judge is blind."
        )


def _instruction(file: str, class_name: str) -> str:
    classes = (one for one in ast.parse(read_installed(file)).body if isinstance(one, ast.ClassDef))
    for line in next(one for one in classes if one.name == class_name).body:
        match line:
            case ast.Assign([ast.Name("instruction")], ast.Constant(str(text))):
                return text
            case ast.AnnAssign(ast.Name("instruction"), _, ast.Constant(str(text))):
                return text
    raise LookupError(f"{class_name} in {file} has no instruction.")


def _deepevals(class_name: str) -> dict[str, str]:
    """DeepEval's Jinja templates, with all decided but the placeholders."""
    stored, jinja = json.loads(read_installed(DEEPEVAL.templates[0])), jinja2.Environment()
    fixed = _TEXT_ONLY | {"_fragments": stored["_fragments"], "_additional_context": None}
    prompts = {}
    for step, source in stored[class_name].items():
        if not step.startswith("_") and "trace" not in step:
            names = find_undeclared_variables(jinja.parse(source))
            shown = {name: "" if "multimodal" in name else f"{{{{ {name} }}}}" for name in names}
            prompts[step] = jinja.from_string(source).render(shown | fixed)
    return prompts
