"""What every application here shares. record.py runs them, and sets these variables."""

import os
import sys

MOCK_URL, EVALAPP_URL, TOKEN = (os.environ[name] for name in ("MOCK_URL", "EVALAPP_URL", "TOKEN"))
QUESTION = "What is the limit for zoë@example.com?"
CHUNKS = [f"Chunk {number} says to write to help@example.com." for number in (2, 0, 1)]
EARLIER = [
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "How can I help?"},
]
PLAN = {"type": "function", "function": {"name": "plan", "parameters": {"type": "object"}}}


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise RuntimeError(f"An application tried to reach {arguments[0]}.")


sys.addaudithook(refuse_other_hosts)


def tracer_provider():
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{EVALAPP_URL}/v1/traces", headers=authorization())
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def authorization():
    return {"Authorization": f"Bearer {TOKEN}"}


def complete(messages, **options):
    from openai import OpenAI

    client = OpenAI(base_url=MOCK_URL, api_key="none")
    return client.chat.completions.create(model="mock", messages=messages, **options)


def answer_from(chunks, question, earlier=()):
    prompt = f"Answer from these passages: {' '.join(chunks)}\nQuestion: {question}"
    return complete([*earlier, {"role": "user", "content": prompt}]).choices[0].message.content


def answer_with_tool(question, plan):
    """The model asks for the tool `plan`, and then answers."""
    messages = [{"role": "system", "content": "Be brief."}, *EARLIER]
    messages.append({"role": "user", "content": question})
    asked = complete(messages, tools=[PLAN]).choices[0].message
    result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id}
    messages += [asked.model_dump(exclude_none=True), result | {"content": plan("zoë@example.com")}]
    return complete(messages, tools=[PLAN]).choices[0].message.content


def chat_model():
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(base_url=MOCK_URL, api_key="none", model="mock")


def run_langchain_chain(**config):
    from langchain_core.documents import Document
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnablePassthrough

    class Store(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document(text, id=str(number)) for number, text in enumerate(CHUNKS)]

    prompt = ChatPromptTemplate([("user", "Answer from {context}\nQuestion: {input}")])
    fetch = {"context": Store(), "input": RunnablePassthrough()}
    (fetch | prompt | chat_model() | StrOutputParser()).invoke(QUESTION, config)


def run_langchain_agent(**config):
    from langchain.agents import create_agent

    def plan(user: str) -> str:
        """The user's plan."""
        return "Basis"

    messages = [*EARLIER, {"role": "user", "content": QUESTION}]
    config |= {"configurable": {"thread_id": "s1"}}
    create_agent(chat_model(), [plan]).invoke({"messages": messages}, config)


def knowledge_base():
    import boto3

    return boto3.client(
        "bedrock-agent-runtime",
        endpoint_url=MOCK_URL,
        region_name="eu-west-1",
        aws_access_key_id="none",
        aws_secret_access_key="none",
    )


def retrieve_and_generate(question=QUESTION, method="retrieve_and_generate", **options):
    base = {"knowledgeBaseId": "SHOP000001", "modelArn": "mock"}
    return getattr(knowledge_base(), method)(
        input={"text": question},
        retrieveAndGenerateConfiguration={
            "type": "KNOWLEDGE_BASE",
            "knowledgeBaseConfiguration": base,
        },
        **options,
    )
