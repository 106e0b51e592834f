"""The judge that is drafted for a question, on each scale and for each unit."""

import json
import runpy

import pytest

from evalapp.gate.pytest_file import _lines
from evalapp.judging.metrics.specs import parse_spec
from evalapp.judging.models import Pin, Score
from evalapp.judging.runs.worker import look_for_work
from evalapp.portable.metric_module import as_module
from labeling.oracle.own_questions import MAX_GUIDELINES
from tests.aligning.scene import instructions_and_row
from tests.api.program import Program
from tests.cast import CHUNKS, Person, ledger, row
from tests.comparison.own_questions.scene import KIND, answered, asking, drafted

pytestmark = [pytest.mark.django_db, pytest.mark.embedded_only]
AWKWARD = 'a|b, name=x\n"≥" {{ rubric }} <b>'


@pytest.mark.parametrize(
    ("fields", "told", "value"),
    [
        ({}, "10 for a clear yes", 4 / 10),
        ({"good": "no"}, "10 for a clear no", 4 / 10),
        ({"per": "claim"}, "share of the claims that get a yes", 4 / 10),
        ({"per": "chunk", "good": "no"}, "share of the sources that get a no", 4 / 10),
        ({"scale": "1-5"}, "an integer between 1 and 5", 3 / 4),
        ({"scale": "1-5", "per": "chunk"}, "the mean over all sources", 3 / 4),
    ],
)
def test_the_judge_reads_what_people_read_on_their_scale(score, endpoint, fields, told, value):
    question = {"text": KIND, "guidelines": AWKWARD, **fields}
    dataset = asking(row(), row("bare", contexts=[]), tone=question)
    endpoint.at_step("score", lambda reply: reply | {"score": 4})
    score(dataset, drafted(dataset, "tone"))
    instructions, row_text = instructions_and_row(endpoint.requests[0])
    assert all(text in instructions for text in (KIND, AWKWARD, told))
    assert all(text in row_text for text in (row()["question"], row()["answer"], *CHUNKS))
    without_chunks = None if fields.get("per") == "chunk" else value
    assert list(Score.objects.values_list("value", flat=True)) == [value, without_chunks]


@pytest.mark.parametrize(("per", "reads_them"), [("row", True), ("chunk", False)])
def test_a_tools_result_is_a_source_but_no_chunk(score, endpoint, tmp_path, per, reads_them):
    messages = [{"role": "tool", "name": "get_plan", "text": "The plan is Pluss."}]
    dataset = asking(row(unscored_context=messages), tone={"text": KIND, "per": per})
    pin = score(dataset, drafted(dataset, "tone")).pins.get()
    (path := tmp_path / "metric.py").write_text(as_module(pin))
    runpy.run_path(str(path))["score"](**row(tool_results=["The plan is Pluss."]))
    assert ["The plan is Pluss." in str(sent) for sent in endpoint.requests] == [reads_them] * 2


def test_the_judge_reads_the_conversation_here_and_in_exported_tests(score, endpoint, tmp_path):
    def turn(key, earlier):
        call = {"role": "tool", "name": "cancel", "arguments": '{"plan": 7}'}
        messages = [{"role": "user", "text": earlier}, call]
        return row(key, question="And now?", unscored_context=messages)

    dataset = asking(turn("q1", "Be brief."), turn("q2", "Be formal."), tone={"text": KIND})
    pin = score(dataset, drafted(dataset, "tone"), concurrency=1).pins.get()
    (path := tmp_path / "metric.py").write_text(as_module(pin))
    exported = json.loads(next(_lines([ledger(dataset).row.pk])))
    runpy.run_path(str(path))["score"](**exported)
    *scored, taken_home = (instructions_and_row(sent)[1] for sent in endpoint.requests)
    assert "{'earlier_turns': ['user: Be brief.'], 'tool_calls': ['cancel(plan=7)']}" in taken_home
    assert len(set(scored)) == 2 and taken_home in scored


def test_the_page_the_command_and_the_api_give_one_pin(judge, command, endpoint):
    dataset = asking(answered("q1", True))
    lead, program = Person("lead", dataset, "lead"), Program("program", dataset, "lead")
    assert KIND in lead.get("compare/questions/tone/judge/").text
    outlook = lead.get("runs/", judge="mock").context["outlook"]
    assert (outlook.asked, outlook.offers[0].labelled_rows) == (["tone"], 1)
    assert outlook.offers[0].estimate.total("run").cost > 0
    lead.post("runs/", question="tone", judge="mock", rows="all", concurrency=1)
    look_for_work()

    draft = program.get("questions/tone/judge")
    assert command("question", "judge", "support", "tone", "--json") == draft
    command("run", "support", "--judge", "mock", "--question", "tone", "--wait")
    program.post("runs", {"judge": "mock", "metrics": [draft["spec"]]}, 201)
    look_for_work()
    pin = Pin.objects.get()
    assert (dataset.runs.count(), len(endpoint.requests)) == (3, 1)
    assert lead.get("runs/", metric=pin.short).context["form"].chosen_specs == [draft["spec"]]
    assert "has no question" in command("question", "judge", "support", "mood", code=2)
    wrong_way = ("gate", "support", "--judge", "mock", "--require", f"{pin.spec}<=0.5")
    assert "the wrong way round" in command(*wrong_way, code=2)


def test_the_longest_guidelines_still_give_a_spec():
    guidelines = "\x01" * MAX_GUIDELINES
    dataset = asking(row(), tone={"text": KIND, "guidelines": guidelines})
    assert guidelines in parse_spec(drafted(dataset, "tone"))[1]["evaluation_steps"][2]
