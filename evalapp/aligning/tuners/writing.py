"""Writes guidelines, rules and examples into the prompt of a metric's verdict step."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum

from evalapp.aligning.tuners.mistakes import Mistake
from evalapp.judging.metrics.declaration import DEEPEVAL
from evalapp.judging.metrics.deepeval import break_directives
from evalapp.judging.metrics.templates import changed_prompts, default_prompts_with
from evalapp.judging.pins.defining import Choice
from evalapp.stats.direction import Direction
from labeling.oracle.steps import Verdict
from labeling.text.storable import make_storable


class Kind(StrEnum):
    """What a candidate can add, in the order in which it stands in the prompt."""

    GUIDELINES = "guidelines"
    RULES = "rules"
    WORDING = "wording"
    EXAMPLES = "examples"


_HEADINGS = {
    Kind.GUIDELINES: "People judge these answers by the following guidelines. Follow them too:",
    Kind.RULES: "Also follow these rules:",
    Kind.WORDING: "In addition:",
    Kind.EXAMPLES: "People have judged these other cases. Judge similar cases as they did:",
}
_ROW_TEXT = re.compile(r"\{\{\s*(retrieval_context|claims|test_case_content)\s*\}\}")
_START_OF_A_PLACEHOLDER = re.compile(r"\{(?=[{%])")


def verdict_step(choice: Choice) -> str:
    """The name of the prompt that is tuned."""
    if choice.metric.family != DEEPEVAL:
        return "verdicts"
    if choice.metric.name != "g_eval":
        return "generate_verdicts"
    is_strict = choice.options.get("strict_mode")
    return "generate_strict_evaluation_results" if is_strict else "generate_evaluation_results"


def prompts_with(choice: Choice, added: Mapping[str, list[str]]) -> dict[str, str]:
    """The choice's prompts with these lines added. Raises InputError if one gets too long."""
    step = verdict_step(choice)
    prompt = choice.prompts.get(step) or default_prompts_with(choice.metric, choice.options)[step]
    sections = ["\n".join([_HEADINGS[kind], *added[kind]]) for kind in Kind if added.get(kind)]
    addition = "\n\n".join(sections)
    if choice.metric.family == DEEPEVAL:
        prompt = _before_the_row(prompt, _as_plain_text(addition))
    else:
        prompt = f"{prompt}\n\n{addition}"
    prompts: dict[str, str] = make_storable(
        changed_prompts(choice.metric, choice.prompts | {step: prompt})
    )
    return prompts


def is_in_prompt(choice: Choice, line: str) -> bool:
    """A pin that has been aligned before may already hold the line."""
    prompt = choice.prompts.get(verdict_step(choice), "")
    return any(version in prompt.splitlines() for version in (line, _as_plain_text(line)))


def as_example(mistake: Mistake, choice: Choice, direction: Direction) -> str:
    """One line, with the right verdict in the framework's own words."""
    names = ("Claim", "Source") if mistake.label else ("Answer", "Question")
    parts = [f"{names[0]}: {_quoted(mistake.text)}"]
    if mistake.source:
        parts.append(f"{names[1]}: {_quoted(mistake.source)}")
    parts.append(_right_verdict(mistake, choice, direction))
    if mistake.note:
        parts.append(f"Why: {_quoted(mistake.note)}")
    return f"- {' | '.join(parts)}"


def _right_verdict(mistake: Mistake, choice: Choice, direction: Direction) -> str:
    if not mistake.label:
        is_low = mistake.is_bad == (direction == Direction.HIGHER)
        return f"Right score: {'low' if is_low else 'high'}"
    if choice.metric.family != DEEPEVAL:
        word = "0" if mistake.is_bad else "1"
    elif mistake.label == Verdict.CONTRADICTED:
        word = "no"
    else:
        word = "borderline" if mistake.is_bad else "yes"
    return f"Right verdict: {word} ({mistake.label.replace('_', ' ')})"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _as_plain_text(text: str) -> str:
    """Breaks whatever DeepEval, or our filling in of its placeholders, would act on."""
    return break_directives(_START_OF_A_PLACEHOLDER.sub("{ ", text))


def _before_the_row(prompt: str, addition: str) -> str:
    """In GEval's prompt, that place comes right after the evaluation steps."""
    row_text = _ROW_TEXT.search(prompt)
    assert row_text  # A prompt without the row cannot be saved.
    instructions = prompt[: row_text.start()].rpartition("\n\n")[0]
    return f"{instructions}\n\n{addition}\n\n{prompt[len(instructions) :].lstrip()}"
