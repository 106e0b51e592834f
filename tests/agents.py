"""Rows of an assistant that looks up a project's plan with tools."""

import json

from tests.judging.paths import whole_row

PLAN = {"name": "get_plan", "arguments": {"project": "p-17"}}
USAGE = {"name": "get_usage", "arguments": {"day": "today", "project": "p-17"}}
WRONG_USAGE = {"name": "get_usage", "arguments": {"day": "today", "project": "p-99"}}
OFF_TOPIC = "Nice weather today."


def made(call, result=""):
    arguments = json.dumps(call["arguments"])
    return {"role": "tool", "name": call["name"], "arguments": arguments, "text": result}


# The earlier answer is irrelevant and its call was not expected, and neither may lower a score.
EARLIER = [
    {"role": "user", "text": "Which projects do I have?"},
    made({"name": "list_projects", "arguments": {"owner": "p-99"}}),
    {"role": "assistant", "text": OFF_TOPIC},
]


def turn(id="q1", calls=(PLAN, USAGE), expected=(PLAN, USAGE), earlier=EARLIER, **fields):
    """The calls have no results, so that the chunks are the row's only sources."""
    expected_tools = None if expected is None else list(expected)
    messages = [*earlier, *map(made, calls)]
    return whole_row(id, unscored_context=messages, expected_tools=expected_tools, **fields)
