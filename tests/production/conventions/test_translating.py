"""Traces that the recordings do not show, and above all those that could make a wrong row."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.production import otlp
from evalapp.production.drafts import draft_trace
from evalapp.production.phoenix.spans import read_span
from evalapp.production.spans.reasons import Reason
from tests.production.spans import ANSWER, QUESTION, documents, pairs, rag, request, span

CHUNKS = ["The Basis plan allows 12 requests a day.", "The Team plan allows 500 requests a day."]
PROMPT = f"Answer in English from {' '.join(CHUNKS)} Question: {QUESTION}"
HELLO = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
RIGHT = (QUESTION, CHUNKS, ANSWER)


def draft(*spans):
    read = otlp.read_spans(otlp.from_json(json.dumps(request(list(spans))))).spans["shop"]
    return draft_trace(read, None)


def outcome(*spans):
    trace, record = draft(*spans)
    return trace.reason or (record.question, record.contexts, record.answer)


def observed(number, kind, parent=None, given=None, returned=None, **more):
    values = {"type": kind, "input": given, "output": returned}
    named = {f"langfuse.observation.{key}": value for key, value in values.items() if value}
    return span(number, "", parent, **named, **more)


def generation(number=3, parent=1, prompt=PROMPT):
    return observed(number, "generation", parent, [{"role": "user", "content": prompt}], ANSWER)


def step(number, parent=None, given=None, returned=None, **more):
    values = {"entity.input": json.dumps(given), "entity.output": json.dumps(returned)}
    named = {f"traceloop.{key}": value for key, value in values.items()}
    return span(number, "", parent, **named, **{"traceloop.span.kind": "task"}, **more)


def operation(number, name, parent=None, events=(), **attributes):
    named = {f"gen_ai.{key.replace('_', '.')}": value for key, value in attributes.items()}
    return with_events(span(number, "", parent, **named, **{"gen_ai.operation.name": name}), events)


def with_events(made, events):
    return made | {"events": [{"name": name, "attributes": pairs(of)} for name, of in events]}


def search(number=2, parent=1, store="chroma", events=None):
    found = [("db.query.result", {"db.query.result.document": text}) for text in CHUNKS]
    made = span(number, "", parent, name=f"{store}.search", **{"db.system": store})
    return with_events(made, found if events is None else events)


def call(*args, **kwargs):
    return {"args": args, "kwargs": kwargs}


@pytest.mark.parametrize(
    "given",
    [
        call("user-17", QUESTION, "en"),
        call("Answer in English from {chunks}", QUESTION),
        call(prompt="You are a helpful assistant.", q=QUESTION),
        call(QUESTION, options={"prompt": "You are a helpful assistant."}),
        call(q=QUESTION, messages=HELLO),
        call("session-1", [*HELLO, {"role": "user", "content": QUESTION}]),
        call({"user": "ann", "query": QUESTION}),
        call(prompt=QUESTION),
    ],
)
def test_the_question_is_told_from_the_other_arguments(given):
    assert outcome(step(1, None, given, ANSWER), search(), generation()) == RIGHT


@pytest.mark.parametrize(
    "given",
    [
        call("ticket-17"),
        call("Answer in English", QUESTION),
        call(PROMPT),
        call(query="Answer from {context}: {question}"),
        call(HELLO),
    ],
)
def test_no_other_text_is_taken_for_the_question(given):
    assert outcome(step(1, None, given, ANSWER), search(), generation()) == "langfuse_question"


@pytest.mark.parametrize("returned", ["StreamingResponse", [CHUNKS[0], ANSWER], None])
def test_the_models_reply_serves_where_the_function_returns_no_text(returned):
    assert outcome(step(1, None, call(QUESTION), returned), search(), generation()) == RIGHT


@pytest.mark.parametrize("returned", [CHUNKS, "\n".join(CHUNKS)])
def test_what_a_search_returns_is_no_answer(returned):
    fetch = step(2, 1, call(QUESTION), returned, during=(2, 4))
    assert outcome(span(1, ""), fetch, search(3, 2)) == "traceloop_answer"
    write = step(5, 1, call(CHUNKS, QUESTION), ANSWER, during=(5, 8))
    assert outcome(span(1, ""), fetch, search(3, 2), write, generation(6, 5)) == RIGHT


@pytest.mark.parametrize(
    "returned",
    [
        "\n".join(CHUNKS),
        ["doc-1", "doc-2"],
        [{"text": CHUNKS[0]}, {"id": 2}],
        json.dumps(CHUNKS)[:50],
        None,
    ],
)
def test_chunks_are_never_guessed(returned):
    root = observed(1, "span", None, QUESTION, ANSWER)
    retriever = observed(2, "retriever", 1, QUESTION, returned)
    assert outcome(root, retriever, generation()) == "langfuse_chunks"


@pytest.mark.parametrize(
    "returned",
    [
        {"ids": [["a", "b"]], "documents": [CHUNKS]},
        [[{"page_content": text}, 0.5] for text in CHUNKS],
        [{"node": {"text": text}, "score": 1} for text in CHUNKS],
        {"points": [{"id": 1, "payload": {"text": text}} for text in CHUNKS]},
        {"retrievalResults": [{"content": {"text": text}} for text in CHUNKS]},
    ],
)
def test_the_results_of_common_stores_are_chunks(returned):
    root = observed(1, "span", None, QUESTION, ANSWER)
    assert outcome(root, observed(2, "retriever", 1, QUESTION, returned)) == RIGHT


def test_a_vector_store_has_to_give_every_text():
    root = step(1, None, call(QUESTION), ANSWER)
    hits = [("db.search.result", {"db.search.result.entity": str({"text": t})}) for t in CHUNKS]
    assert outcome(root, search(store="milvus", events=hits)) == RIGHT
    assert outcome(root, search(store="qdrant", events=[])) == "traceloop_chunks"
    assert outcome(root, search() | {"droppedEventsCount": 1}) == "traceloop_chunks"


def test_a_search_without_texts_inside_a_tool_leaves_the_tools_result():
    root = observed(1, "agent", None, QUESTION, ANSWER)
    tool = observed(2, "tool", 1, call("limits"), CHUNKS[0], name="look_up", during=(2, 5))
    _, record = draft(root, tool, search(3, 2, "qdrant", events=[]))
    assert (record.contexts, [message.text for message in record.messages]) == ([], CHUNKS[:1])


def test_a_tool_whose_result_was_not_captured_makes_no_row():
    root = observed(1, "agent", None, QUESTION, ANSWER)
    assert outcome(root, observed(2, "tool", 1), generation()) == "langfuse_content"


def test_an_agents_prompt_is_not_its_question():
    def agent(prompt):
        sent = [{"role": "user", "content": prompt}, {"role": "tool", "content": "Basis"}]
        return outcome(
            observed(1, "agent", None, call("the limit", QUESTION), ANSWER),
            observed(2, "tool", 1, call("ann"), "Basis"),
            observed(3, "generation", 1, sent, ANSWER),
        )

    assert agent(QUESTION) == (QUESTION, [], ANSWER)
    assert agent(f"Be brief. {QUESTION}") == "langfuse_question"


def test_phoenix_keeps_the_events_of_a_search():
    events = [
        {"name": "db.query.result", "attributes": {"db.query.result.document": text}}
        for text in CHUNKS
    ]
    stored = {
        "context": {"trace_id": "1" * 32, "span_id": "2" * 16},
        "name": "chroma.query",
        "span_kind": "UNKNOWN",
        "start_time": "2026-01-01T12:00:00Z",
        "end_time": "2026-01-01T12:00:01Z",
        "attributes": {"db": {"system": "chroma"}},
        "events": events,
    }
    assert read_span(stored).content["translated"]["chunks"] == CHUNKS


def test_the_tools_on_offer_are_no_results():
    offer = {"role": "tool", "content": {"type": "function", "function": {"name": "plan"}}}
    sent = [{"role": "user", "content": PROMPT}, offer]
    assert outcome(observed(1, "generation", None, sent, ANSWER)) == "langfuse_retrieval"


def test_a_root_that_langfuse_marks_needs_no_parent():
    mark = {"key": "langfuse.internal.is_app_root", "value": {"boolValue": True}}
    root = observed(1, "span", 9, QUESTION, ANSWER)
    retriever = observed(2, "retriever", 1, QUESTION, CHUNKS)
    assert outcome(root, retriever) == "no_root"
    assert outcome(root | {"attributes": [*root["attributes"], mark]}, retriever) == RIGHT


@pytest.mark.parametrize(
    "events",
    [
        [
            ("gen_ai.system.message", {"content": "Be brief."}),
            ("gen_ai.user.message", {"content": [{"text": "Hello."}]}),
            ("gen_ai.assistant.message", {"gen_ai.event.content": {"content": "Hi."}}),
            ("gen_ai.user.message", {"content": PROMPT}),
            ("gen_ai.choice", {"message": [{"text": ANSWER}], "finish_reason": "end_turn"}),
        ],
        [
            ("gen_ai.content.prompt", {"gen_ai.prompt": [*HELLO, HELLO[0] | {"content": PROMPT}]}),
            ("gen_ai.content.completion", {"gen_ai.completion": ANSWER}),
        ],
    ],
)
def test_messages_may_be_events_of_the_span(events):
    found = [{"content": text} for text in CHUNKS]
    retrieval = operation(
        2, "retrieval", 1, retrieval_query_text=QUESTION, retrieval_documents=found
    )
    _, record = draft(span(1, ""), retrieval, operation(3, "chat", 1, events))
    assert (record.question, record.contexts, record.answer) == RIGHT
    assert [message.text for message in record.messages] == ["Hello.", "Hi."]


def test_a_prompt_and_documents_without_text_say_what_is_missing():
    def chat(*reply):
        sent = [{"role": "user", "parts": [{"type": "text", "content": PROMPT}]}]
        replies = [{"role": "assistant", "parts": reply}]
        return operation(3, "chat", 1, input_messages=sent, output_messages=replies)

    def retrieval(found, **more):
        return operation(2, "retrieval", 1, retrieval_documents=found, **more)

    root, text = span(1, ""), {"type": "text", "content": ANSWER}
    found = [{"content": chunk} for chunk in CHUNKS]
    assert outcome(root, retrieval([{"id": "a", "score": 1}]), chat(text)) == "genai_chunks"
    assert outcome(root, retrieval(found), chat(text)) == "genai_question"
    asked = retrieval(found, retrieval_query_text=QUESTION)
    assert outcome(root, asked, chat(text, {"type": "tool_call", "name": "x"})) == "genai_answer"
    assert outcome(root, asked, chat({"type": "reasoning", "content": "Hm."}, text)) == RIGHT


def test_other_conventions_change_no_row_of_openinference():
    *inner, root = rag()
    others = [
        observed(1, "span", None, "Another question?", "Another answer.", **{"session.id": "s"}),
        observed(2, "retriever", 11, "Another query?", CHUNKS),
        observed(3, "tool", 11, call("x"), "A result."),
        generation(4, 11),
    ]
    mixed = draft(*inner, root | {"parentSpanId": f"{1:016x}"}, *others)
    assert mixed.record == draft(*rag()).record is not None


def test_conventions_complete_each_other():
    retriever = span(2, "RETRIEVER", 1, **documents(CHUNKS))
    assert outcome(observed(1, "span", None, call(QUESTION), ANSWER), retriever) == RIGHT


def test_each_reason_fits_its_column_and_has_advice():
    assert all(len(reason) <= 20 and reason.advice for reason in Reason)


WORDS = """args kwargs inputs outputs role content parts type text user tool assistant tool_call
    tool_call_response tool_calls messages message documents page_content query id name index"""
WORD = st.sampled_from([*WORDS.split(), QUESTION, "{'text': b''}", ""])
VALUE = st.recursive(
    WORD | st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORD, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(VALUE, VALUE)
def test_any_values_give_a_row_or_a_reason(one, other):
    events = [
        ("gen_ai.tool.message", {"content": one, "id": other}),
        ("gen_ai.choice", {"gen_ai.event.content": {"message": one, "tool_calls": other}}),
        ("db.query.result", {"db.query.result.metadata": one}),
    ]
    parts = [{"role": "user", "parts": [one, other]}, one]
    spans = [
        step(1, None, one, other),
        search(2, 1, events=events),
        operation(3, "chat", 1, events, prompt_0_content=one, prompt_variable_context=other),
        operation(4, "invoke_agent", 1, input_messages=parts, output_messages=other),
        *(
            observed(number, kind, 1, one, other, **{"langfuse.trace.metadata.topic": one})
            for number, kind in enumerate(("span", "retriever", "tool", "generation"), 5)
        ),
    ]
    trace, record = draft(*spans)
    assert bool(trace.reason) == (record is None)
