"""The Score page: questions in plain words, and what each would cost."""

import re
from html import unescape

import pytest

from evalapp.judging.endpoints.replies import kind_of, messages
from evalapp.judging.metrics.questions import QUESTIONS
from evalapp.judging.models import Run
from evalapp.judging.pins.currency import set_currency
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.scores.guessing import guess_tokens, mean_size
from labeling.accounts.people import add_user
from tests.agents import turn
from tests.cast import Person, dataset_of, labelled, row
from tests.judge import PROSE, completion

FORM = {"judge": "mock", "rows": "all", "concurrency": 8}


@pytest.fixture
def lead(db):
    rows = (labelled("a"), labelled("b", reference="The limit is 12."), row("c"))
    return Person("lead", dataset_of(*rows), "lead")


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def beside(page, question):
    """The words that stand beside a question."""
    after = page.text.partition(f'id="facts-{question}"')[2].partition(">")[2]
    return words(re.split(r'</label>|<span class="facts"|<div', after)[0])


def ticked(page):
    return re.findall(r'name="(?:question|metric)" value="([^"]+)"[^>]* checked', page.text)


def test_a_question_picks_the_metrics_of_both_frameworks(lead, judge):
    assert ticked(lead.get("runs/")) == ["faithfulness"]
    lead.post("runs/", question="faithfulness", metric="ragas.faithfulness", **FORM)
    assert sorted(pin.spec for pin in Run.objects.get().pins.all()) == [
        "deepeval.faithfulness:penalize_ambiguous_claims=true",
        "ragas.faithfulness",
    ]


def test_a_link_ticks_only_what_it_names(lead, judge):
    assert ticked(lead.get("runs/", question="context_recall")) == ["context_recall"]
    page = lead.get("runs/", metric="ragas.factual_correctness:mode=recall")
    assert ticked(page) == ["ragas.factual_correctness:mode=recall"]
    assert "Ragas factual correctness (recall only)" in page.text
    assert '<details id="more">' in page.text
    for spec, more in (("ragas.faithfulness", '"more">'), ("deepeval.g_eval", '"more" open>')):
        page = lead.get("runs/", metric=spec)
        assert (ticked(page), more in page.text) == ([spec], True)


@pytest.mark.parametrize(("name", "is_told"), [("gone", True), ("", False)])
def test_a_link_to_a_judge_that_cannot_score_gets_the_usual_one(lead, judge, name, is_told):
    page = lead.get("runs/", judge=name)
    assert '<option value="mock" selected>' in page.text
    assert ("cannot score new rows" in page.text, "roughly" in page.text) == (is_told, True)


def test_each_question_says_what_the_rows_lack_and_whether_there_are_labels(lead, judge):
    page = lead.get("runs/", rows="all")
    assert "have what it needs. ✓ 2 have labels to compare with" in beside(page, "faithfulness")
    assert "(a reference), so 2 rows will get no score. No labels" in beside(page, "context_recall")


def test_a_question_that_no_row_can_answer_is_refused_and_the_choices_stay(db, judge):
    lead = Person("lead", dataset_of(row()), "lead")
    page = lead.post("runs/", question=["faithfulness", "context_recall"], **FORM)
    assert "needs a correct answer (a reference), which these rows lack" in page.context["refusal"]
    assert (ticked(page), Run.objects.count()) == (["faithfulness", "context_recall"], 0)
    assert "Tick a question" in lead.post("runs/", **FORM).text


@pytest.mark.parametrize(
    ("given", "offered"),
    [
        (row(), []),
        (turn(calls=(), expected=None), ["turn_relevancy", "goal_reached"]),
        (turn(earlier=(), expected=None), ["tool_arguments", "goal_reached"]),
        (row(expected_tools=["get_plan"]), ["tool_choice"]),
        (turn(earlier=(), calls=()), ["tool_choice", "tool_calls"]),
    ],
)
def test_a_question_about_turns_or_tools_is_offered_only_where_rows_have_them(db, given, offered):
    page = Person("lead", dataset_of(given, row("plain")), "lead").get("runs/")
    usual = [key for key, question in QUESTIONS.items() if not question.offered_with]
    assert re.findall(r'name="question" value="([^"]+)"', page.text) == usual + offered


def test_the_local_judge_gets_only_the_metrics_that_it_can_answer(lead):
    lead.post("runs/", question="answer_relevancy", **FORM | {"judge": "local"})
    assert [pin.spec for pin in Run.objects.get().pins.all()] == ["deepeval.answer_relevancy"]


def test_the_cost_is_guessed_then_measured_then_nothing(db, score):
    set_currency("$")
    texts = {"question": "q" * 40, "answer": "a" * 400, "reference": "r" * 400}
    rows = [row(f"q{n}", **texts, contexts=[str(n) * 2000]) for n in range(10)]
    lead = Person("lead", dataset := dataset_of(*rows), "lead")
    # In: 390 + 240 + 2 * (10 + 500) = 1,650 at 2. Out: 50 + 600 + 50 = 700 at 10. Ten rows.
    assert beside(lead.get("runs/"), "contextual_relevancy").startswith("roughly $0.10 ")
    score(dataset, "deepeval.contextual_relevancy")
    assert beside(lead.get("runs/"), "contextual_relevancy").startswith("nothing new to score")
    # Each row took two requests, of 100 tokens in and 20 out.
    again = lead.post("runs/estimate/", question="contextual_relevancy", fresh="on", **FORM)
    assert beside(again, "contextual_relevancy").startswith("about $0.008 ")
    change_judge("mock", price_in="", price_out="")
    unpriced = lead.post("runs/estimate/", question="contextual_relevancy", fresh="on", **FORM)
    assert "10 rows: about 2,400 tokens" in words(unpriced.text)
    assert "The judge has no prices. An admin can give them." in words(unpriced.text)


@pytest.mark.embedded_only
def test_a_guess_is_near_what_the_frameworks_really_send(helpers, score):
    text = "The limit is twelve requests a day for each project. "
    given = turn(
        answer=text * 4, reference=text * 3, contexts=[text * 10, f"Invoices. {text * 10}"]
    )
    specs = [spec for question in QUESTIONS.values() for spec in question.specs]
    specs[specs.index("ragas.answer_relevancy")] += ":embeddings=vectors"
    scores = score(dataset_of(given), *specs).scores.all()
    assert len(scores) == 17
    for scored in (scored for scored in scores if scored.pin.asks_the_judge):
        chats = [sent for sent in scored.transcript.exchanges if kind_of(sent) == "chat"]
        characters = sum(len(text) for sent in chats for _, text in messages(sent))
        guessed, _ = guess_tokens(scored.pin.metric.spec, mean_size([scored.row_id]))
        assert guessed == pytest.approx(characters / 4, rel=0.25), scored.pin.spec


def test_with_no_judge_a_lead_is_told_whom_to_ask_and_an_admin_is_led_there_and_back(lead):
    add_user("root", "admin")
    assert "Ask an admin ( root ) to add one" in words(lead.get("runs/").text)
    admin = Person("admin", lead.dataset, "admin")
    link = f"/judges/?dataset={lead.dataset.pk}"
    assert f'href="{link}"' in admin.get("runs/").text
    fields = {"name": "a b", "kind": "endpoint", "base_url": "http://127.0.0.1:9", "model": "m"}
    page = admin.client.post(link, fields | {"timeout": 9}, follow=True)
    assert '<option value="a b" selected>' in page.text
    assert "no-judge" not in page.text


def test_a_run_leads_to_the_decision_only_if_it_scored_something(lead, score, endpoint):
    run = score(lead.dataset, "deepeval.faithfulness")
    assert (
        f'go" id="compare" href="/d/{lead.dataset.pk}/compare/' in lead.get(f"runs/{run.pk}/").text
    )
    context = lead.get(f"runs/{score(lead.dataset, 'deepeval.contextual_recall').pk}/").context
    decision = lead.client.get(context["decision_url"]).context["decision"]
    assert decision.board.figures.oracle == "context_recall"
    endpoint.always(completion(PROSE))
    page = lead.get(f"runs/{score(lead.dataset, 'deepeval.answer_relevancy').pk}/").text
    assert ("See the decision" in page, "Choose another judge" in page) == (False, True)
