"""One small RAG application in each framework, under its real OpenInference instrumentation.

Run by the Python of test_real.py's environment, as: applications.py MODEL_URL OTLP_URL...
"""

import os
import sys

from openinference.instrumentation import using_attributes
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

MODEL_URL, *ENDPOINTS = sys.argv[1:]
QUESTION = "What is the limit for zoë@example.com?"
CHUNKS = [f"Chunk {number} is about the limit." for number in range(12)]
EARLIER = [("user", "Hello."), ("assistant", "How can I help?")]


def langchain(provider):
    from langchain_core.documents import Document
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnablePassthrough
    from openinference.instrumentation.langchain import LangChainInstrumentor

    class Store(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document(text) for text in ["Off the subject.", *CHUNKS]]

    class Filter(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return Store().invoke(query, {"callbacks": run_manager.get_child()})[1:]

    LangChainInstrumentor().instrument(tracer_provider=provider)
    model = FakeListChatModel(responses=["The limit is 12."])
    prompt = ChatPromptTemplate([("placeholder", "{chat_history}"), ("user", "{context} {input}")])
    retrieve = RunnablePassthrough.assign(context=(lambda given: given["input"]) | Filter())
    retrieve.assign(answer=prompt | model | StrOutputParser()).invoke(
        {"input": QUESTION, "chat_history": EARLIER}
    )
    with using_attributes(metadata={"rag_version": "langchain-plain"}):
        ({"context": Filter(), "input": RunnablePassthrough()} | prompt | model).invoke(QUESTION)
    LangChainInstrumentor().uninstrument()


def llama_index(provider):
    from llama_index.core.llms import CompletionResponse, MockLLM
    from llama_index.core.llms.callbacks import llm_completion_callback
    from llama_index.core.query_engine import RetrieverQueryEngine
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeWithScore, TextNode
    from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

    class Store(BaseRetriever):
        def _retrieve(self, query_bundle):
            return [NodeWithScore(node=TextNode(text=text), score=1) for text in CHUNKS]

    class Model(MockLLM):
        @llm_completion_callback()
        def complete(self, prompt, formatted=False, **options):
            return CompletionResponse(text="The limit is 12.")

    LlamaIndexInstrumentor().instrument(tracer_provider=provider)
    RetrieverQueryEngine.from_args(Store(), llm=Model()).query(QUESTION)


def haystack(provider):
    from haystack import Document, Pipeline
    from haystack.components.builders import ChatPromptBuilder
    from haystack.components.generators.chat import OpenAIChatGenerator
    from haystack.components.rankers import MetaFieldRanker
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
    from haystack.dataclasses import ChatMessage
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from openinference.instrumentation.haystack import HaystackInstrumentor

    HaystackInstrumentor().instrument(tracer_provider=provider)
    store = InMemoryDocumentStore()
    texts = [*CHUNKS, "Off the subject of the limit."]
    store.write_documents(
        [Document(content=text, meta={"rank": -n}) for n, text in enumerate(texts)]
    )
    template = "{% for one in documents %}{{ one.content }}{% endfor %} {{ question }}"
    pipeline = Pipeline()
    pipeline.add_component("store", InMemoryBM25Retriever(store, top_k=13))
    pipeline.add_component("ranker", MetaFieldRanker("rank", top_k=12))
    pipeline.add_component("prompt", ChatPromptBuilder([ChatMessage.from_user(template)], "*"))
    pipeline.add_component("model", OpenAIChatGenerator(api_base_url=MODEL_URL))
    pipeline.connect("store", "ranker")
    pipeline.connect("ranker.documents", "prompt.documents")
    pipeline.connect("prompt", "model.messages")
    pipeline.run({"store": {"query": QUESTION}, "prompt": {"question": QUESTION}})


def dspy(provider):
    import dspy
    from openinference.instrumentation.dspy import DSPyInstrumentor

    DSPyInstrumentor().instrument(tracer_provider=provider)

    class Application(dspy.Module):
        def forward(self, question):
            context = dspy.Retrieve(k=12)(question).passages
            return dspy.Predict("context, question -> answer")(context=context, question=question)

    def store(query, k):
        return [dspy.Prediction(long_text=text) for text in CHUNKS]

    dspy.configure(lm=dspy.utils.DummyLM([{"answer": "The limit is 12."}]), rm=store)
    Application()(question=QUESTION)


def openai(provider):
    """A web request's span, a retriever's written by hand, and a model that has called a tool."""
    from openai import OpenAI
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=provider)
    tracer = provider.get_tracer("shop")
    found = {f"retrieval.documents.{n}.document.content": text for n, text in enumerate(CHUNKS)}
    found |= {"openinference.span.kind": "RETRIEVER", "input.value": QUESTION}
    call = {"id": "1", "type": "function", "function": {"name": "plan", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": " ".join(CHUNKS)},
        *({"role": role, "content": text} for role, text in [*EARLIER, ("user", QUESTION)]),
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Basis"},
    ]
    with tracer.start_as_current_span("POST /ask"):
        tracer.start_span("search", attributes=found).end()
        OpenAI(base_url=MODEL_URL).chat.completions.create(model="mock", messages=messages)


provider = TracerProvider(resource=Resource({"openinference.project.name": "shop"}))
for endpoint in ENDPOINTS:
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, headers=headers)))
for application in (langchain, llama_index, haystack, dspy, openai):
    metadata = {"rag_version": application.__name__, "topic": "limits", "user_id": "ann"}
    with using_attributes(metadata=metadata, session_id="s1"):
        application(provider)
provider.shutdown()
