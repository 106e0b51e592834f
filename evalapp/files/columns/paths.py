"""Tells which field of the row is at a path such as `outputs.answer` or `inputs/question`.

Evaluation tools export a row's fields inside objects, which are called wrappers here.
"""

from functools import lru_cache

from evalapp.files.columns.names import field_named, index_by_name, plain_name

# The field that each wrapper is about.
_WRAPPERS = {
    "question": "input inputs request query question user_input",
    "answer": """output outputs response answer actual_output prediction task_output result
        generation""",
    "reference": """reference reference_output reference_outputs expected expected_output
        expectations ground_truth target gold""",
}
_FIELD_BY_WRAPPER = index_by_name(_WRAPPERS)
# These wrappers are about no field in particular.
_NEUTRAL = ("vars", "data", "sample", "item", "row", "test_case", "run", "attributes", "retrieval")
# These hold a test set's example, whose output is the wanted one: `example.outputs.answer`.
_EXAMPLES = ("example", "dataset", "dataset_item")
# These keys hold the field that their wrapper is about: `input.value` is the question.
_GENERIC_KEYS = ("text", "content", "value", "message")


@lru_cache(maxsize=4096)
def field_at(path: str) -> str | None:
    *wrappers, key = _split(path)
    if key in _GENERIC_KEYS and wrappers and wrappers[-1] == "message":  # response.message.content
        wrappers.pop()
    if not wrappers or not all(map(_is_wrapper, wrappers)):
        return None
    wrapper_fields = [_FIELD_BY_WRAPPER[name] for name in wrappers if name in _FIELD_BY_WRAPPER]
    innermost_field = wrapper_fields[-1] if wrapper_fields else None
    if key in _GENERIC_KEYS:
        field = innermost_field
    elif key in ("result", "messages") and innermost_field == "answer":
        field = "answer"  # LangChain has `outputs.result`, and LangGraph `outputs.messages`.
    else:
        field = field_named(key)
    is_examples_output = innermost_field == "answer" and wrappers[0] in _EXAMPLES
    if "reference" in wrapper_fields or is_examples_output:
        # Among what is expected, an answer is the reference, and chunks are not the retrieved ones.
        return "reference" if field in ("answer", "reference") else None
    return None if field == "id" else field  # `outputs.id` is not the row's id.


def is_doubtful_answer(column: str) -> bool:
    """Whether a path only might be the answer, as `result.value` or `Input/Output` might."""
    *wrappers, key = _split(column)
    if not wrappers or field_at(column) is None:
        return False
    return key in _GENERIC_KEYS or _FIELD_BY_WRAPPER.get(wrappers[-1]) != "answer"


def _is_wrapper(name: str) -> bool:
    return name in _FIELD_BY_WRAPPER or name in _NEUTRAL or name in _EXAMPLES


def _split(path: str) -> list[str]:
    return [plain_name(part) for part in path.replace("/", ".").split(".")]
