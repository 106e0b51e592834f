"""Every failure has its cause, on every path."""

import json
import time

import pytest

from evalapp.judging.models import Score
from evalapp.judging.pins.judge_form import add_judge, change_judge
from evalapp.judging.runs.progress import warnings
from tests.cast import dataset_of
from tests.judge import PROSE, agree, completion, error
from tests.judging.paths import CHATTING, G_EVAL, HYBRID, SYSTEM_ONE, WRAPPER, each, whole_row

pytestmark = pytest.mark.usefixtures("helpers")
RAGAS, LEGACY, DEEPEVAL = (
    f"{family}.faithfulness" for family in ("ragas", "ragas-legacy", "deepeval")
)
THREE = (RAGAS, LEGACY, DEEPEVAL)
RELEVANCY = "ragas.answer_relevancy:embeddings=vectors"


@pytest.fixture
def dataset(db):
    return dataset_of(whole_row())


@pytest.fixture(autouse=True)
def every_failure_says_why(db):
    yield
    assert not Score.objects.exclude(outcome="scored").filter(transcript__error="").exists()


def results(*fields):
    return [
        values[0] if len(values) == 1 else values for values in Score.objects.values_list(*fields)
    ]


def by_spec(field):
    return dict(Score.objects.values_list("pin__spec", field))


def naming(*words):
    return [spec for spec in CHATTING if any(word in spec for word in words)]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((completion(PROSE),), "invalid_json"),
        ((completion({"something": "else"}),), "invalid_json"),
        ((completion("a\0b \ud83d"),), "invalid_json"),
        ((completion('{"statements": ["It', "length"),), "truncated"),
        ((completion(None, refusal="I cannot help."),), "refusal"),
        ((400, error("content_filter")), "refusal"),
        ((429, error("rate_limit_exceeded")), "rate_limited"),
        ((400, error("context_length_exceeded")), "context_too_long"),
        ((504, "Gateway timeout"), "timeout"),
        ((500, "Internal error"), "provider_error"),
        ((200, "<html>A login page</html>"), "provider_error"),
        ((200, {"choices": []}), "provider_error"),
    ],
)
def test_a_failure_is_stored_as_what_each_framework_did(dataset, score, endpoint, answer, outcome):
    endpoint.always(*answer)
    assert score(dataset, *CHATTING).state == "finished"
    assert by_spec("outcome") == dict.fromkeys(CHATTING, outcome)
    nans = naming("legacy", WRAPPER)
    assert by_spec("returned") == {spec: "nan" if spec in nans else "error" for spec in CHATTING}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [((401, error("invalid_api_key")), "auth"), ((429, error("insufficient_quota")), "quota")],
)
@each([*CHATTING, SYSTEM_ONE[0]])
def test_a_bad_key_or_quota_is_stored_and_pauses(dataset, score, endpoint, spec, answer, outcome):
    endpoint.always(*answer)
    run = score(dataset, spec)
    assert (run.state, results("outcome")) == ("paused", [outcome])


def test_a_name_that_deepeval_knows_fails_with_the_same_causes(dataset, score, endpoint):
    known = add_judge(name="known", base_url=endpoint.url, model="gpt-4o-mini")
    for answer in (completion(PROSE), completion('{"a', "length"), completion(None, refusal="No.")):
        endpoint.always(answer)
        steps = "deepeval.g_eval:evaluation_steps=Read it"
        score(dataset, DEEPEVAL, steps, judge=known, fresh=True)
    assert results("outcome") == ["invalid_json"] * 2 + ["truncated"] * 2 + ["refusal"] * 2


def test_ragas_tries_four_times_and_deepeval_once(dataset, score, endpoint):
    endpoint.always(completion(PROSE))
    score(dataset, RAGAS, LEGACY, f"{DEEPEVAL}:async_mode=false")
    assert results("bad_replies", "pin__definition__attempts") == [(4, 4), (4, 4), (1, 1)]
    assert len(endpoint.requests) == 9


def test_a_slow_judge_times_out(dataset, score, endpoint):
    endpoint.behave = lambda *_: time.sleep(1)
    score(dataset, RAGAS, DEEPEVAL, judge=change_judge("mock", timeout=0.1))
    assert results("outcome") == ["timeout"] * 2


def emptied(reply):
    return {key: type(value)() for key, value in reply.items()}


def test_a_mark_by_no_steps_is_no_score(dataset, score, endpoint):
    endpoint.at_step("steps", emptied)
    score(dataset, "deepeval.g_eval:criteria=Good")
    assert results("outcome", "value") == [("no_claims", 0.5)]


def test_nothing_to_judge_is_no_score_whatever_the_framework_returns(dataset, score, endpoint):
    extracting = ("claims", "statements", "question")
    endpoint.behave = lambda step, reply, request: agree(
        step, emptied(reply) if step in extracting else reply, request
    )
    specs = [spec for spec in CHATTING if spec not in naming("precision", "utilization", "g_eval")]
    score(dataset, *specs, HYBRID[0])
    assert set(results("outcome")) == {"no_claims"}
    values = by_spec("value")
    assert (values[RAGAS], values[LEGACY], values[DEEPEVAL]) == (None, None, 1)
    assert (values["deepeval.answer_relevancy"], values[RELEVANCY]) == (1, 0)
    assert (values["ragas.factual_correctness"], values["deepeval.contextual_recall"]) == (0, 0)


def test_two_verdicts_for_four_claims_are_not_a_perfect_score(dataset, score, endpoint):
    endpoint.at_step("verdicts", lambda reply: {key: items[:2] for key, items in reply.items()})
    perfect = [*naming("faithfulness", "factual"), "deepeval.answer_relevancy"]
    score(dataset, *perfect, "deepeval.contextual_precision", WRAPPER)
    assert set(results("returned", "outcome")) == {("number", "verdict_mismatch")}
    assert {by_spec("value")[spec] for spec in perfect} == {1}


def test_a_chunk_that_gets_no_verdict_is_a_mismatch(dataset, score, endpoint):
    endpoint.at_step(
        "statements", lambda reply: emptied(reply) if "Invoices" in str(reply) else reply
    )
    score(dataset, "deepeval.contextual_relevancy")
    assert results("value", "outcome") == [(1, "verdict_mismatch")]


def test_one_claim_judged_four_times_is_a_mismatch(dataset, score, endpoint):
    endpoint.at_step("verdicts", lambda reply: {"statements": reply["statements"][:1] * 4})
    score(dataset, RAGAS)
    assert results("value", "outcome") == [(1, "verdict_mismatch")]


def test_a_verdict_that_is_neither_0_nor_1_backs_no_score(dataset, score, endpoint):
    def behave(step, reply, request):
        odd = json.dumps(reply).replace('"verdict": 0', '"verdict": -1')
        return completion(odd.replace('"attributed": 0', '"attributed": 2'))

    endpoint.behave = behave
    score(dataset, *(spec for spec in CHATTING[:12] if "relevancy" not in spec))
    assert results("returned", "outcome") == [("number", "invalid_json")] * 10
    assert (
        results("transcript__error")[0] == "The judge gave the verdict -1, which is out of range."
    )


def test_a_mark_of_85_out_of_10_backs_no_score(dataset, score, endpoint):
    endpoint.at_step("score", lambda reply: reply | {"score": 85})
    score(dataset, G_EVAL)
    assert results("value", "outcome") == [(8.5, "invalid_json")]


def test_hybrid_falls_back_silently_and_system_one_raises(dataset, score, endpoint):
    endpoint.fail_at("system_one", 503, "Down")
    score(dataset, *HYBRID, *SYSTEM_ONE)
    fallen, raised = ("number", "mode_fallback"), ("error", "provider_error")
    assert results("returned", "outcome") == [fallen] * 5 + [raised] * 5


def test_a_wrong_key_for_system_one_pauses_hybrid_too(dataset, score, endpoint):
    endpoint.fail_at("system_one", 401, error("bad_key"))
    run = score(dataset, HYBRID[0])
    assert (results("outcome"), run.state, run.reason[:9]) == (
        ["mode_fallback"],
        "paused",
        "jev: auth",
    )


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        ({"claim_0": {"type": "noul", "noul": 1}}, "verdict_mismatch"),
        ({f"claim_{n}": {"type": "noul", "noul": 7} for n in range(4)}, "invalid_json"),
    ],
)
def test_system_ones_answers_are_checked(dataset, score, endpoint, answers, outcome):
    endpoint.at_step("system_one", lambda reply: reply | {"answers": answers})
    score(dataset, HYBRID[0])
    assert results("outcome") == [outcome]


def test_a_row_too_long_for_system_one_is_not_sent(db, score, endpoint):
    score(dataset_of(whole_row(contexts=["Long. " * 20_000])), SYSTEM_ONE[0])
    assert (results("outcome"), endpoint.requests) == (["context_too_long"], [])


def test_a_failure_of_the_embeddings_has_its_cause(dataset, score, endpoint):
    endpoint.fail_at("embeddings", 500, "Down")
    score(dataset, *naming("vectors"))
    assert results("outcome") == ["provider_error"] * 3


def test_a_row_that_lacks_a_field_costs_nothing(db, score, endpoint):
    rows = whole_row("q1", contexts=[], answer=" "), whole_row("q2", reference=None)
    score(dataset_of(rows[0]), *CHATTING, *HYBRID, *SYSTEM_ONE)
    score(dataset_of(rows[1], name="other"), *naming("precision", "recall", "factual", WRAPPER))
    assert set(results("outcome")) == {"missing_field"}
    assert endpoint.requests == endpoint.checks == []


@pytest.mark.parametrize("model", ["mock", "gpt-4o"])
def test_text_cannot_make_deepeval_read_a_file(db, score, endpoint, tmp_path, model):
    (picture := tmp_path / "private.png").write_bytes(b"private bytes")
    marker = f"[DEEPEVAL:IMAGE:{picture}]"
    endpoint.behave = lambda step, reply, request: agree(
        step,
        {key: [marker] for key in reply} if step in ("claims", "truths", "steps") else reply,
        request,
    )
    given = whole_row(contexts=[marker], answer=marker, question=marker, reference=marker)
    specs = [*naming("deepeval"), *HYBRID, *SYSTEM_ONE, f"{G_EVAL} {marker}"]
    score(dataset_of(given), *specs, judge=change_judge("mock", model=model))
    assert set(results("outcome")) == {"scored"}
    assert "image_url" not in json.dumps(endpoint.requests)


def test_a_directive_that_cannot_be_broken_is_unsafe_text(db, score, endpoint, monkeypatch):
    monkeypatch.setattr("evalapp.judging.metrics.deepeval.DIRECTIVE", "[ANOTHER:")
    score(dataset_of(whole_row(question="[DEEPEVAL:PDF:notes.pdf]")), *naming("deepeval"))
    assert (set(results("outcome")), endpoint.requests) == ({"unsafe_text"}, [])


def test_a_fence_is_not_blamed_where_it_was_read(dataset, score, endpoint):
    endpoint.always(completion('```json\n{"something": "else"}\n```'))
    score(dataset, DEEPEVAL)
    score(dataset, RAGAS, judge=change_judge("mock", unwrap_fences=True))
    assert results("outcome", "fenced") == [("invalid_json", False)] * 2


def test_good_json_in_a_fence_is_named_and_can_be_unwrapped(dataset, score, endpoint):
    endpoint.behave = endpoint.check = lambda _, reply, __: completion(
        f"```json\n{json.dumps(reply)}\n```"
    )
    known = change_judge("mock", model="gpt-4o-mini")
    run = score(dataset, *THREE, judge=known)
    assert results("outcome", "fenced") == [("invalid_json", True)] * 3
    assert all("Markdown fence" in error for error in results("transcript__error"))
    assert ["Markdown fence" in warning for warning in warnings(run)] == [True] * 4
    again = score(dataset, *THREE, judge=change_judge("mock", unwrap_fences=True))
    assert ([stored.value for stored in again.scores.all()], warnings(again)) == (
        [0.5, 0.5, 0.75],
        [],
    )
    assert len(set(results("pin"))) == 6
    assert "```" in str(again.scores.last().transcript.exchanges)
