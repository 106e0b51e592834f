"""OpenTelemetry's own GenAI instrumentations. The argument chooses which."""

import json
import sys

import shop
from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor

trace.set_tracer_provider(shop.tracer_provider())
tracer = trace.get_tracer("shop")
logs = LoggerProvider()
exporter = OTLPLogExporter(f"{shop.EVALAPP_URL}/v1/logs", headers=shop.authorization())
logs.add_log_record_processor(BatchLogRecordProcessor(exporter))
_logs.set_logger_provider(logs)


def with_own_retrieval():
    documents = [{"id": str(n), "content": text} for n, text in enumerate(shop.CHUNKS)]
    attributes = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": shop.QUESTION,
        "gen_ai.retrieval.documents": json.dumps(documents),
        "gen_ai.conversation.id": "s1",
    }
    with tracer.start_as_current_span("POST /ask"):
        tracer.start_span("retrieval", attributes=attributes).end()
        shop.answer_from(shop.CHUNKS, shop.QUESTION, shop.EARLIER)


def with_a_tool():
    with tracer.start_as_current_span("POST /ask"):
        shop.answer_with_tool(shop.QUESTION, lambda user: "Basis")


if sys.argv[1] == "openai-v2":
    from opentelemetry._events import set_event_logger_provider
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk._events import EventLoggerProvider

    set_event_logger_provider(EventLoggerProvider(logs))
else:
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument()
with_own_retrieval()
with_a_tool()
shop.answer_from(shop.CHUNKS, shop.QUESTION)

if sys.argv[1] == "all":
    from opentelemetry.instrumentation.genai.bedrock import BedrockInstrumentor
    from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
    BedrockInstrumentor().instrument()
    shop.run_langchain_chain()
    shop.run_langchain_agent()
    shop.retrieve_and_generate()
