"""Fields inside objects, as evaluation tools export them. Each has a path: `outputs.answer`."""

from functools import lru_cache

from evalapp.files.columns.names import any_field_named, known_name, plain_name

# What a bare text means inside each object: `input.value` is the question.
_FIELD_BY_WRAPPER = {
    **dict.fromkeys(("input", "inputs", "request", "query", "question", "user_input"), "question"),
    **dict.fromkeys(("output", "outputs", "response", "answer", "actual_output"), "answer"),
    **dict.fromkeys(("prediction", "task_output", "result", "generation"), "answer"),
    **dict.fromkeys(("reference", "reference_output", "reference_outputs"), "reference"),
    **dict.fromkeys(("expected", "expected_output", "expectations"), "reference"),
    **dict.fromkeys(("ground_truth", "target", "gold"), "reference"),
}
_EXAMPLES = ("example", "dataset", "dataset_item")  # their outputs are the wanted ones
_NEUTRAL = ("vars", "data", "sample", "item", "row", "test_case", "run", "attributes", "retrieval")
_BARE_TEXT = ("text", "content", "value", "message")


def is_wrapper(name: str) -> bool:
    """Whether an object of this name may hold fields of the row."""
    plain = plain_name(name)
    return plain in _FIELD_BY_WRAPPER or plain in _NEUTRAL or plain in _EXAMPLES


@lru_cache(maxsize=4096)
def field_at(path: str) -> str | None:
    *outer, key = _parts(path)
    if key in _BARE_TEXT and outer[-1:] == ["message"]:  # response.message.content
        outer.pop()
    if not outer or not all(map(is_wrapper, outer)):
        return None
    side = next(filter(None, map(_FIELD_BY_WRAPPER.get, reversed(outer))), None)
    is_expected = "reference" in map(_FIELD_BY_WRAPPER.get, outer) or (
        side == "answer" and outer[0] in _EXAMPLES
    )
    field = side if key in _BARE_TEXT else any_field_named(known_name(key))
    if key in ("result", "messages") and side == "answer":  # as LangChain and LangGraph name it
        field = "answer"
    if is_expected:  # the chunks on this side are the ideal ones, and not what was retrieved
        return "reference" if field in ("answer", "reference") else None
    return None if field == "id" else field


def is_doubtful(column: str) -> bool:
    """Whether a path only might be the answer, as `result.value` or `Input/Output` might."""
    *outer, key = _parts(column)
    if not outer or field_at(column) is None:
        return False
    return key in _BARE_TEXT or _FIELD_BY_WRAPPER.get(outer[-1]) != "answer"


def _parts(path: str) -> list[str]:
    return [plain_name(part) for part in path.replace("/", ".").split(".")]
