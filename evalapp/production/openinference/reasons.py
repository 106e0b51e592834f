"""Why a trace makes no row."""

from enum import StrEnum


class Reason(StrEnum):
    NOT_OPENINFERENCE = "not_openinference"
    NO_RETRIEVAL = "no_retrieval"
    NO_ROOT = "no_root"
    ERROR = "error"
    CHUNKS_MISSING = "chunks_missing"
    NO_QUESTION = "no_question"
    NO_ANSWER = "no_answer"
    TOO_LARGE = "too_large"
    NOT_MASKED = "not_masked"

    @property
    def words(self) -> str:
        return _EXPLAINED[self][0]

    @property
    def advice(self) -> str:
        return _EXPLAINED[self][1]


_EXPLAINED = {
    Reason.NOT_OPENINFERENCE: (
        "No OpenInference span",
        "No span has openinference.span.kind. Health checks and other requests end here.",
    ),
    Reason.NO_RETRIEVAL: (
        "Nothing was retrieved",
        "There is no RETRIEVER span and no tool's result. If your own code retrieves, give it one.",
    ),
    Reason.NO_ROOT: (
        "The root span never came",
        "Without it the answer is not known. If one step can be slow, raise EVALAPP_TRACE_QUIET.",
    ),
    Reason.ERROR: (
        "The application failed",
        "The request, the retrieval or the last call to the model ended in an error.",
    ),
    Reason.CHUNKS_MISSING: (
        "Chunks are missing",
        "A document has no content, or the SDK dropped attributes. "
        "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default.",
    ),
    Reason.NO_QUESTION: (
        "No question",
        "Neither the outermost span nor the retriever has one in input.value.",
    ),
    Reason.NO_ANSWER: (
        "No answer",
        "The outermost span has none in output.value, and no model wrote one after the retrieval.",
    ),
    Reason.TOO_LARGE: (
        "Too large",
        "It has more spans or chunks, or a longer text, than the limits allow.",
    ),
    Reason.NOT_MASKED: (
        "It could not be masked",
        "One of your patterns took too long, so the text was not kept. Make the pattern simpler.",
    ),
}


class NoRow(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason
