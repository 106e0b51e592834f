"""Traces of agents, which may rest on tools alone, and the turns of a session."""

from labeling.datasets.models import Row
from tests.production.spans import model, rag, span, wait

QUESTION, ANSWER = "Which plan am I on?", "You are on Basis."
SENT = {
    "0.message.role": "user",
    "0.message.content": QUESTION,
    "1.message.role": "assistant",
    "1.message.tool_calls.0.tool_call.id": "a",
    "1.message.tool_calls.0.tool_call.function.name": "get_plan",
    "1.message.tool_calls.0.tool_call.function.arguments": '{"project": "p"}',
    "2.message.role": "tool",
    "2.message.tool_call_id": "a",
    "2.message.content": "Basis",
}


def test_a_tools_span_or_its_message_to_the_model_makes_a_row(application):
    tool = span(2, "TOOL", 1, input={"project": "p"}, output="Basis", name="get_plan")
    application.send([span(1, "AGENT", input=QUESTION, output=ANSWER), tool, model(3, 1, ANSWER)])
    sent = {f"llm.input_messages.{key}": value for key, value in SENT.items()}
    application.send([model(1, None, ANSWER, trace=2, **sent)])
    wait()
    row = Row.objects.get()
    assert (row.question, row.answer, row.traces.count()) == (QUESTION, ANSWER, 2)
    assert row.tool_results == ['get_plan(project="p") returned:\nBasis']


def test_the_traces_of_a_session_are_the_turns_of_one_conversation(application):
    def turn(number, session="ann@example.com"):
        of_root = {"session.id": session, "during": (number / 10, 100)}
        return rag(number, f"Question {number}?", answer=f"Answer {number}.", **of_root)

    application.send(turn(2) + turn(1) + turn(3, "another"))
    wait()
    application.send(turn(4))
    wait()
    rows = {int(row.question[-2]): row for row in Row.objects.all()}
    assert rows[4].said_before == ("Question 1?", "Question 2?")
    assert (rows[4].earlier_turns[-1].text, rows[3].earlier_turns) == ("Answer 2.", [])
    groups = [(rows[n].conversation, rows[n].opening_digest) for n in (1, 2, 3, 4)]
    assert [group == groups[0] for group in groups] == [True, True, False, True]
    assert "ann" not in rows[1].conversation
