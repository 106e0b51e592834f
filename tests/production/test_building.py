"""Which spans make which row."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.production import otlp
from evalapp.production.drafts import draft_trace
from evalapp.production.spans.building import build_row
from evalapp.production.spans.reasons import NoRow
from evalapp.production.spans.tree import Tree
from tests.production.spans import (
    ANSWER,
    QUESTION,
    documents,
    model,
    pairs,
    rag,
    request,
    retriever,
    span,
)

HELLO = [{"role": "user", "text": "Hello."}, {"role": "assistant", "text": "Hi."}]
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Hi."},
    {"role": "user", "content": [{"type": "text", "text": QUESTION}, {"type": "image_url"}]},
]


def read(spans, resource=None):
    return otlp.read_spans(otlp.from_json(json.dumps(request(spans, resource)))).spans["shop"]


def row(*spans, resource=None):
    row, _ = build_row(Tree(read(list(spans), resource)))
    return row


def root(**more):
    return span(1, "CHAIN", **{"input": QUESTION, "output": ANSWER} | more)


def reranker(number, given, kept):
    both = documents(given, "reranker.input_documents") | documents(
        kept, "reranker.output_documents"
    )
    return span(number, "RERANKER", 1, **both)


@pytest.mark.parametrize(
    ("steps", "chunks"),
    [
        ([retriever(2, 1, "abcdefghijkl")], "abcdefghijkl"),
        ([retriever(2, 1, "")], ""),
        ([retriever(2, 1, "aba")], "aba"),
        ([retriever(2, 1, "ca"), retriever(3, 2, "abc"), retriever(4, 2, "de")], "ca"),
        ([retriever(3, 1, "bc"), retriever(2, 1, "ab")], "abc"),
        ([retriever(2, 1, "ab"), retriever(3, 1, "cd"), reranker(4, "abcd", "db")], "db"),
        ([retriever(2, 1, "abc"), reranker(3, "", "c")], "c"),
        ([retriever(2, 1, "ab"), retriever(3, 1, "cd"), reranker(4, "cd", "d")], "abd"),
        ([retriever(2, 1, "ab"), reranker(3, "ab", "b"), retriever(4, 1, "e")], "be"),
        ([retriever(2, 1, "abc"), reranker(3, "abc", "cb"), reranker(4, "cb", "b")], "b"),
        ([retriever(2, 1, "", failed=True), retriever(3, 1, "a")], "a"),
        ([retriever(2, 1, "a"), model(3, 1), retriever(4, 1, "z")], "a"),
        ([retriever(2, 1, "a"), span(3, "GUARDRAIL", 1), retriever(4, 3, "z")], "a"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_chunks_are_those_that_reached_the_model(steps, chunks):
    assert row(root(), *steps)["contexts"] == list(chunks)


def test_documents_go_by_their_numbers_and_not_by_the_order_of_attributes():
    found = retriever(2, 1, "abcdefghijkl")
    found["attributes"].sort(key=lambda pair: pair["key"])
    assert row(root(), found)["contexts"] == list("abcdefghijkl")


@pytest.mark.parametrize(
    ("given", "earlier"),
    [
        ({"query": QUESTION, "k": 4}, []),
        ({"anything": QUESTION}, []),
        ({"args": [QUESTION], "kwargs": {}}, []),
        ({"data": {"search": {"query": "limit"}, "prompt": {"question": QUESTION}}}, []),
        ({"input": QUESTION, "chat_history": [["human", "Hello."], ["ai", "Hi."]]}, HELLO),
        (CHAT, HELLO),
        ({"question": QUESTION, "messages": CHAT[:3]}, HELLO),
        ({"question": QUESTION, "messages": CHAT}, HELLO),
        ({"model": "m", "messages": CHAT}, HELLO),
        ({"messages": [{"type": "human", "data": {"content": QUESTION}}]}, []),
        ({"role": "user", "blocks": [{"block_type": "text", "text": QUESTION}]}, []),
    ],
)
def test_the_question_is_found_in_json(given, earlier):
    built = row(root(input=given), retriever(2, 1, input="limit"))
    assert (built["question"], built["unscored_context"]) == (QUESTION, earlier)


@pytest.mark.parametrize(
    "given",
    [
        {"context": [{"text": "A chunk."}], "answer": ANSWER},
        {"source_documents": [{"content": "A chunk."}], "result": ANSWER},
        {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]},
        {"messages": [*CHAT, {"type": "ai", "content": ANSWER}]},
        {"type": "constructor", "id": ["langchain", "AIMessage"], "kwargs": {"content": ANSWER}},
        {"model": {"replies": [ANSWER]}},
    ],
)
def test_the_answer_is_found_in_json(given):
    assert row(root(output=given), retriever(2, 1))["answer"] == ANSWER


@pytest.mark.parametrize(
    "unread",
    [
        {"output": {"model": {"replies": ["ChatMessage(_role=<ChatRole.ASSISTANT>)"]}}},
        {"output": "<generator object stream at 0x7f00aa>"},
        {"output": '{"answer": "The lim', "output.mime_type": "application/json"},
        {"output": '{"answer": ' * 500 + '"Deep."' + "}" * 500},
        {"output": "__REDACTED__", "output.mime_type": "application/json"},
        {"output": {"documents": [{"text": "A chunk."}]}},
    ],
)
def test_the_last_model_gives_the_answer_where_the_root_has_none_to_read(unread):
    spans = [model(2, 1, "limit"), retriever(3, 1), model(4, 1, "Relevant."), model(5, 1)]
    assert row(root(**unread), *spans)["answer"] == ANSWER


@pytest.mark.parametrize("text", ['{"query": "a"}', "[1] Why?", "42", "null"])
def test_plain_text_stays_text(text):
    plain = {"input.mime_type": "text/plain", "output.mime_type": "text/plain"}
    built = row(root(input=text, output=text, **plain), retriever(2, 1))
    assert (built["question"], built["answer"]) == (text, text)


def test_a_chain_that_only_fetches_the_chunks_is_not_taken_for_the_answer():
    fetch = span(2, "CHAIN", 1, during=(2, 4), input=QUESTION, output="All the chunks.")
    built = row(span(1, ""), fetch, retriever(3, 2, input=QUESTION), model(5, 1))
    assert (built["question"], built["answer"]) == (QUESTION, ANSWER)


def test_earlier_turns_and_tool_calls_are_kept_beside_the_last_answer():
    built = row(
        span(1, "AGENT"),
        span(2, "CHAIN", 1, input="Hello.", output="Hi."),
        retriever(3, 2, "z"),
        span(4, "CHAIN", 1, during=(4, 9), input=QUESTION, output=ANSWER),
        span(5, "TOOL", 4, input={"user": 7}, output="Basis", **{"tool.name": "plan"}),
        span(6, "TOOL", 4, name="usage", failed=True),
        span(7, "TOOL", 4, name="search"),
        retriever(8, 7, "a"),
    )
    assert (built["question"], built["contexts"]) == (QUESTION, ["a"])
    assert built["unscored_context"] == [
        *HELLO,
        {"role": "tool", "name": "plan", "arguments": '{"user": 7}', "text": "Basis"},
        {"role": "tool", "name": "usage", "arguments": "", "text": "Failed."},
        {"role": "tool", "name": "search", "arguments": "", "text": ""},
    ]


def test_a_whole_answer_whose_caller_sent_no_span_makes_a_row():
    inner = span(2, "CHAIN", 1, during=(2, 9), input=QUESTION, output=ANSWER)
    assert row(inner, retriever(3, 2), model(4, 2))["answer"] == ANSWER
    assert row(inner | {"flags": 0x300}, retriever(3, 2))["answer"] == ANSWER


@pytest.mark.parametrize(
    ("reason", "spans"),
    [
        ("not_openinference", [span(1, "")]),
        ("no_retrieval", [root(), model(2, 1)]),
        ("no_root", [retriever(2, 1, input=QUESTION), model(3, 1, "Relevant.")]),
        ("no_root", [span(2, "CHAIN", 1, input=QUESTION, output="Chunks."), retriever(3, 2)]),
        ("no_root", [span(2, "CHAIN", 3), span(3, "CHAIN", 2), retriever(4, 3)]),
        ("error", [root(failed=True), retriever(2, 1)]),
        ("error", [root(), retriever(2, 1, failed=True)]),
        ("error", [root(output=""), retriever(2, 1), model(3, 1, failed=True)]),
        ("chunks_missing", [root(), retriever(2, 1, ["a", "__REDACTED__"])]),
        ("chunks_missing", [root(), retriever(2, 1) | {"droppedAttributesCount": 4}]),
        (
            "chunks_missing",
            [root(), span(2, "RETRIEVER", 1, **{"retrieval.documents.3.document.content": "d"})],
        ),
        ("no_question", [root(input="__REDACTED__"), retriever(2, 1)]),
        ("no_answer", [root(output=""), model(2, 1, "limit"), retriever(3, 1)]),
    ],
)
def test_a_trace_that_makes_no_row_has_its_reason(reason, spans):
    with pytest.raises(NoRow) as raised:
        row(*spans)
    assert raised.value.reason == reason


def test_tags_are_kinds_and_never_the_name_of_one_request_or_person():
    kinds = {"question_type": "billing", "user_plan": "Basis", "beta": True, "top_k": 4}
    others = {
        **dict.fromkeys(["user_id", "sessionId", "user", "thread_id", "first_name", "ls_x"], "ann"),
        "ref": "550e8400-e29b-41d4-a716-446655440000",
        "when": "2026-01-01",
        "ticket": 1234567,
        "score": 0.37,
        "nested": {"a": 1},
        "note": "long " * 20,
    }
    tagged = root(metadata=kinds | others, **{"tag.tags": ["web", "eu"], "session.id": "s1"})
    expected = kinds | {"beta": "true", "top_k": "4", "tags": "eu, web"}
    assert row(tagged, retriever(2, 1))["tags"] == expected


@pytest.mark.parametrize(
    ("metadata", "service", "version"),
    [({"rag_version": "r"}, "s", "r"), ({"version": "m"}, "s", "s"), ({"version": 3}, "", "3")],
)
def test_the_rag_version(metadata, service, version):
    resource = {"service.name": "shop", "service.version": service}
    built = row(root(metadata=metadata), retriever(2, 1), resource=resource)
    assert (built["rag_version"], built["tags"]) == (version, {})


@settings(max_examples=30)
@given(st.permutations([*rag(), *rag(), retriever(20, 11, "z", during=(1, 3))]))
def test_neither_order_nor_repeats_change_the_row(spans):
    assert row(*spans) == row(*rag(), retriever(20, 11, "z", during=(1, 3)))


KEYS = st.sampled_from(
    [
        "role",
        "type",
        "content",
        "messages",
        "message",
        "data",
        "kwargs",
        "id",
        "tool_calls",
        "function",
        "question",
        "answer",
        "chat_history",
        "choices",
        "text",
        "user",
        "ai",
        "tool",
        "constructor",
        "document",
        "document.content",
        "0",
        "²",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | KEYS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
NAMES = st.sampled_from(
    [
        "input",
        "output",
        "metadata",
        "tag.tags",
        "tool.name",
        "reranker.query",
        "retrieval.documents",
        "retrieval.documents.0",
        "retrieval.documents.x.y",
        "llm.input_messages",
        "llm.input_messages.0.message",
        "llm.output_messages",
        "llm.output_messages.0.message.role",
    ]
)
KINDS = st.sampled_from(["", "CHAIN", "RETRIEVER", "RERANKER", "LLM", "TOOL"])


@settings(max_examples=200)
@given(st.lists(st.tuples(KINDS, st.integers(0, 4), st.dictionaries(NAMES, JSON)), max_size=4))
def test_any_spans_give_a_row_or_a_reason(given):
    spans = [span(n, kind, parent, **named) for n, (kind, parent, named) in enumerate(given, 2)]
    trace, record = draft_trace(read([root(), *spans]), None)
    assert bool(trace.reason) == (record is None)


def test_an_input_may_be_a_list_of_messages_that_is_not_written_as_json():
    message = {"kvlistValue": {"values": pairs({"role": "user", "content": QUESTION})}}
    chain = span(1, "CHAIN", output=ANSWER)
    chain["attributes"].append(
        {"key": "input.value", "value": {"arrayValue": {"values": [message]}}}
    )
    assert row(chain, retriever(2, 1, "a"))["question"] == QUESTION
