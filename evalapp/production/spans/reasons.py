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
    ONLY_LOGS = "only_logs"
    BEDROCK_CHUNKS = "bedrock_chunks"
    GENAI_CONTENT = "genai_content"
    GENAI_RETRIEVAL = "genai_retrieval"
    GENAI_CHUNKS = "genai_chunks"
    GENAI_QUESTION = "genai_question"
    GENAI_ANSWER = "genai_answer"
    TRACELOOP_CONTENT = "traceloop_content"
    TRACELOOP_RETRIEVAL = "traceloop_retrieval"
    TRACELOOP_CHUNKS = "traceloop_chunks"
    TRACELOOP_QUESTION = "traceloop_question"
    TRACELOOP_ANSWER = "traceloop_answer"
    LANGFUSE_CONTENT = "langfuse_content"
    LANGFUSE_RETRIEVAL = "langfuse_retrieval"
    LANGFUSE_CHUNKS = "langfuse_chunks"
    LANGFUSE_QUESTION = "langfuse_question"
    LANGFUSE_ANSWER = "langfuse_answer"

    @property
    def words(self) -> str:
        return _EXPLAINED[self][0]

    @property
    def advice(self) -> str:
        return _EXPLAINED[self][1]


_EXPLAINED = {
    Reason.NOT_OPENINFERENCE: (
        "No span of a known convention",
        "No span has `openinference.span.kind`, or an attribute of the GenAI conventions, "
        "OpenLLMetry or Langfuse. Health checks and other requests end here.",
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
    Reason.ONLY_LOGS: (
        "Logs came, but no span",
        "Point `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT` here too. If the application samples its "
        "traces, the logs of the others end here.",
    ),
    Reason.BEDROCK_CHUNKS: (
        "Bedrock: no chunks",
        "The span of `retrieve_and_generate` has no `retrieval.documents`. Only OpenInference's "
        "instrumentation records them, and only those that the answer cites.",
    ),
    Reason.GENAI_CONTENT: (
        "OpenTelemetry GenAI: texts were not captured",
        "`gen_ai.input.messages`, `gen_ai.output.messages` or `gen_ai.tool.call.result` is "
        "missing. Set `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT` to `SPAN_ONLY`. If your "
        "instrumentation writes them as logs, set it to `true`, and send the logs to `/v1/logs`.",
    ),
    Reason.GENAI_RETRIEVAL: (
        "OpenTelemetry GenAI: nothing was retrieved",
        "No span has `gen_ai.operation.name=retrieval`, and no tool gave a result. Give your "
        "search such a span, with `gen_ai.retrieval.query.text` and `gen_ai.retrieval.documents`.",
    ),
    Reason.GENAI_CHUNKS: (
        "OpenTelemetry GenAI: the chunks have no text",
        "`gen_ai.retrieval.documents` is missing, or holds only ids and scores. Put a retrieval "
        "span of your own around the search, and give each of its documents a `content`.",
    ),
    Reason.GENAI_QUESTION: (
        "OpenTelemetry GenAI: no question",
        "Set `gen_ai.retrieval.query.text` on the retrieval, or `gen_ai.input.messages` on the "
        "workflow or agent around it. A prompt is not taken for the question.",
    ),
    Reason.GENAI_ANSWER: (
        "OpenTelemetry GenAI: no answer",
        "No span has an answer in `gen_ai.output.messages` after the retrieval. Put one span "
        "around the search and the call to the model, so that they share a trace.",
    ),
    Reason.TRACELOOP_CONTENT: (
        "OpenLLMetry: texts were not captured",
        "`traceloop.entity.input` or `gen_ai.input.messages` is missing. "
        "Set `TRACELOOP_TRACE_CONTENT` to `true`.",
    ),
    Reason.TRACELOOP_RETRIEVAL: (
        "OpenLLMetry: nothing was retrieved",
        "There is no span of a vector store or a retriever, and no tool gave a result. In the "
        "`@task` that returns your chunks, set the attribute `gen_ai.operation.name=retrieval`.",
    ),
    Reason.TRACELOOP_CHUNKS: (
        "OpenLLMetry: the chunks have no text",
        "The search's `db.query.result` events or `traceloop.entity.output` lack some texts. "
        "Return the texts from a `@task` that has the attribute `gen_ai.operation.name=retrieval`.",
    ),
    Reason.TRACELOOP_QUESTION: (
        "OpenLLMetry: no question",
        "`traceloop.entity.input` does not show which text is the question. Pass it to your "
        "`@workflow` as `question=…`. A prompt is not taken for the question.",
    ),
    Reason.TRACELOOP_ANSWER: (
        "OpenLLMetry: no answer",
        "`traceloop.entity.output` holds no answer, and no model wrote one after the retrieval. "
        "Put one `@workflow` around the search and the call to the model.",
    ),
    Reason.LANGFUSE_CONTENT: (
        "Langfuse: texts were not captured",
        "`langfuse.observation.input` or `langfuse.observation.output` is missing. Leave "
        "`capture_input`, `capture_output` and `LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED` on.",
    ),
    Reason.LANGFUSE_RETRIEVAL: (
        "Langfuse: nothing was retrieved",
        "No span has `langfuse.observation.type=retriever`, and no tool gave a result. Mark the "
        'function that returns your chunks with `@observe(as_type="retriever")`.',
    ),
    Reason.LANGFUSE_CHUNKS: (
        "Langfuse: the chunks have no text",
        "The retriever's `langfuse.observation.output` is no list of texts. Return the chunks as a "
        "list of texts, or of objects that each have a `text`, `content` or `page_content`.",
    ),
    Reason.LANGFUSE_QUESTION: (
        "Langfuse: no question",
        "`langfuse.observation.input` does not show which text is the question. Pass it to the "
        "outermost observed function as `question=…`. A prompt is not taken for the question.",
    ),
    Reason.LANGFUSE_ANSWER: (
        "Langfuse: no answer",
        "`langfuse.observation.output` holds no answer, and no model wrote one after the "
        "retrieval. Put one `@observe` around the search and the call to the model.",
    ),
}


class NoRow(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason
