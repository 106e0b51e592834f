"""OpenLLMetry, as Traceloop's SDK sets it up."""

import chromadb
import shop
from opentelemetry import trace
from pinecone import Pinecone
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent, task, tool, workflow
from traceloop.sdk.instruments import Instruments

Traceloop.init(
    app_name="shop",
    instruments={
        Instruments.OPENAI,
        Instruments.LANGCHAIN,
        Instruments.CHROMA,
        Instruments.PINECONE,
    },
)
Traceloop.set_association_properties({"session_id": "s1", "topic": "limits", "user_id": "ann"})


def search_chroma(question):
    return store.query(query_embeddings=[[0, 0]], n_results=3)["documents"][0]


def search_pinecone(question):
    index = Pinecone(api_key="none", host=shop.MOCK_URL).Index(host=shop.MOCK_URL)
    found = index.query(vector=[0.0, 1.0], top_k=3, include_metadata=True)
    return [match["metadata"]["text"] for match in found["matches"]]


@task(name="write")
def write(chunks, question):
    return shop.answer_from(chunks, question, shop.EARLIER)


@workflow(name="ask")
def ask_chroma(question):
    return write(task(name="search")(search_chroma)(question), question)


@workflow(name="ask")
def ask_pinecone(question):
    return write(search_pinecone(question), question)


@task(name="search")
def marked_search(question):
    trace.get_current_span().set_attribute("gen_ai.operation.name", "retrieval")
    return search_chroma(question)


@workflow(name="ask")
def ask_marked(template, question):
    return write(marked_search(question), question)


@agent(name="helper")
def ask_agent(question):
    return shop.answer_with_tool(question, lambda user: plan(user=user))


@tool(name="plan")
def plan(user):
    return "Basis"


store = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False)).create_collection(
    "shop", embedding_function=None
)
store.add(ids=["c", "a", "b"], documents=shop.CHUNKS, embeddings=[[1, 0], [2, 0], [3, 0]])
ask_chroma(shop.QUESTION)
ask_pinecone(question=shop.QUESTION)
ask_marked("Answer from these passages: {}", shop.QUESTION)
ask_agent(shop.QUESTION)
shop.run_langchain_chain()
shop.run_langchain_agent()
