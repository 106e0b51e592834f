"""Langfuse's SDK, which takes its address and its keys from the environment."""

import langfuse.openai  # noqa: F401 (Importing it instruments OpenAI's client.)
import shop
from langfuse import get_client, observe, propagate_attributes
from langfuse.langchain import CallbackHandler


@observe(as_type="retriever")
def search(query):
    return [{"id": number, "text": text} for number, text in enumerate(shop.CHUNKS)]


@observe
def unmarked_search(query):
    return [{"text": text} for text in shop.CHUNKS]


@observe
def ask(question, top_k=3):
    found = search(question) if top_k else unmarked_search(question)
    return shop.answer_from([document["text"] for document in found], question, shop.EARLIER)


@observe(as_type="tool")
def plan(user):
    return "Basis"


@observe(as_type="agent")
def ask_agent(question):
    return shop.answer_with_tool(question, lambda user: plan(user=user))


with propagate_attributes(session_id="s1", version="v4", metadata={"topic": "limits"}):
    ask(shop.QUESTION)
ask_agent(shop.QUESTION)
ask(shop.QUESTION, top_k=0)
shop.run_langchain_chain(callbacks=[CallbackHandler()], metadata={"topic": "limits"})
shop.run_langchain_agent(callbacks=[CallbackHandler()])
get_client().shutdown()
