import json
import time

import pytest

from evalapp.judging.judges import add_judge, local_judge
from evalapp.judging.models import Score, Transcript
from tests.cast import CLAIMS, dataset_of, row
from tests.judge import PROSE, completion

RAGAS, LEGACY, DEEPEVAL = (f"{one}.faithfulness" for one in ("ragas", "ragas-legacy", "deepeval"))
PENALIZED = f"{DEEPEVAL}:penalize_ambiguous_claims=true"
THREE = (RAGAS, LEGACY, DEEPEVAL)


@pytest.fixture
def dataset(db):
    return dataset_of(row())


def results(*fields):
    return [one[0] if len(one) == 1 else one for one in Score.objects.values_list(*fields)]


def test_the_same_verdicts_give_different_scores(dataset, score):
    assert score(dataset, *THREE, PENALIZED).state == "finished"
    assert results("value") == [0.5, 0.5, 0.75, 0.5]
    assert set(results("returned", "outcome")) == {("number", "scored")}


def test_a_score_keeps_the_judges_claims_verdicts_exchanges_and_tokens(dataset, score, endpoint):
    score(dataset, RAGAS, DEEPEVAL)
    ragas, deepeval = (one.transcript for one in Score.objects.all())
    assert ragas.findings["claims"] == deepeval.findings["claims"] == CLAIMS
    assert [one["verdict"] for one in ragas.findings["verdicts"]] == ["1", "1", "0", "0"]
    assert [one["verdict"] for one in deepeval.findings["verdicts"]] == [
        "yes",
        "yes",
        "borderline",
        "no",
    ]
    exchanges = ragas.exchanges + deepeval.exchanges
    assert [one["request"] for one in exchanges] == endpoint.requests
    assert (
        " ".join(one["step"] for one in exchanges)
        == "claims verdicts truths claims verdicts reason"
    )
    assert results("input_tokens", "output_tokens") == [(200, 40), (400, 80)]
    assert results("cost") == pytest.approx([0.0008, 0.0016])


def test_requests_are_sampled_as_the_pin_says(dataset, score, endpoint):
    score(dataset, *THREE)
    for one in Score.objects.all():
        request, sampling = one.transcript.exchanges[0]["request"], one.pin.definition["sampling"]
        assert {name: request[name] for name in sampling} == sampling


def test_prose_is_stored_as_what_each_framework_did(dataset, score, endpoint):
    endpoint.always(completion(PROSE))
    assert score(dataset, *THREE).state == "finished"
    assert results("returned") == ["error", "nan", "error"]
    assert set(results("value", "outcome")) == {(None, "invalid_json")}
    tries = [
        (len(one.transcript.exchanges), one.pin.definition["attempts"])
        for one in Score.objects.all()
    ]
    assert tries == [(4, 4), (4, 4), (1, 1)]


def error(code, message="No."):
    return {"error": {"code": code, "message": message}}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((completion('{"statements": ["It', "length"),), "truncated"),
        ((completion(None, refusal="I cannot help."),), "refusal"),
        ((completion({"something": "else"}),), "invalid_json"),
        ((completion("a\0b \ud83d"),), "invalid_json"),
        ((401, error("invalid_api_key")), "auth"),
        ((429, error("insufficient_quota")), "quota"),
        ((429, error("rate_limit_exceeded")), "rate_limited"),
        ((400, error("context_length_exceeded")), "context_too_long"),
        ((500, "Internal error"), "provider_error"),
        ((200, "<html>A login page</html>"), "provider_error"),
        ((200, {"choices": []}), "provider_error"),
    ],
)
def test_every_failure_has_its_cause(dataset, score, endpoint, answer, outcome):
    endpoint.always(*answer)
    score(dataset, *THREE)
    assert results("outcome", "value") == [(outcome, None)] * 3
    assert results("returned") == ["error", "nan", "error"]


def test_a_slow_judge_times_out(dataset, score, endpoint):
    endpoint.behave = lambda *_: time.sleep(1)
    slow = add_judge(name="slow", base_url=endpoint.url, model="mock", timeout=0.1)
    score(dataset, RAGAS, DEEPEVAL, judge=slow)
    assert results("outcome") == ["timeout"] * 2


def test_an_endpoint_that_is_down_is_a_provider_error(dataset, score, endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    score(dataset, *THREE)
    assert results("outcome") == ["provider_error"] * 3


def test_a_passing_provider_error_is_retried_and_recorded(dataset, score, endpoint):
    answers = iter([(429, error("slow_down"), {"Retry-After": "0.01"}), (503, "Busy")])
    endpoint.behave = lambda _, reply, __: next(answers, completion(reply))
    score(dataset, RAGAS)
    assert results("value", "input_tokens") == [(0.5, 200)]
    assert [one["status"] for one in Transcript.objects.get().exchanges] == [429, 503, 200, 200]


def test_no_claims_is_not_a_perfect_score(dataset, score, endpoint):
    endpoint.at_step("claims", lambda reply: {key: [] for key in reply})
    score(dataset, *THREE)
    assert results("returned", "value") == [("nan", None), ("nan", None), ("number", 1)]
    assert set(results("outcome")) == {"no_claims"}


def test_two_verdicts_for_four_claims_are_not_a_perfect_score(dataset, score, endpoint):
    endpoint.at_step("verdicts", lambda reply: {key: one[:2] for key, one in reply.items()})
    score(dataset, *THREE)
    assert results("value", "outcome") == [(1, "verdict_mismatch")] * 3


def test_one_claim_judged_four_times_is_a_mismatch(dataset, score, endpoint):
    endpoint.at_step("verdicts", lambda reply: {"statements": reply["statements"][:1] * 4})
    score(dataset, RAGAS)
    assert results("value", "outcome") == [(1, "verdict_mismatch")]


def test_a_verdict_of_minus_one_is_not_supported(dataset, score, endpoint):
    endpoint.at_step(
        "verdicts", lambda reply: json.dumps(reply).replace('"verdict": 0', '"verdict": -1')
    )
    score(dataset, RAGAS)
    assert results("value", "outcome") == [(1, "invalid_json")]


def test_missing_usage_is_unknown_and_not_zero(dataset, score, endpoint):
    endpoint.behave = lambda _, reply, __: completion(reply) | {"usage": None}
    score(dataset, *THREE)
    assert results("outcome", "input_tokens", "cost") == [("scored", None, None)] * 3


def test_a_row_without_chunks_or_an_answer_costs_nothing(db, score, endpoint):
    score(dataset_of(row("q1", contexts=[]), row("q2", answer=" ")), *THREE)
    assert results("outcome") == ["missing_field"] * 6
    assert endpoint.requests == []


def test_one_failed_row_does_not_stop_the_run(db, score, endpoint):
    endpoint.behave = lambda _, reply, request: completion(
        PROSE if "in q2" in str(request) else reply
    )
    assert score(dataset_of(row("q1"), row("q2"), row("q3")), RAGAS).state == "finished"
    assert results("outcome") == ["scored", "invalid_json", "scored"]


def test_text_cannot_make_deepeval_read_a_file(db, score, endpoint, tmp_path):
    (picture := tmp_path / "private.png").write_bytes(b"private bytes")
    marker = f"[DEEPEVAL:IMAGE:{picture}]"
    endpoint.at_step("claims", lambda _: {"claims": [marker]})
    score(dataset_of(row(contexts=[marker], answer=marker, question=marker)), DEEPEVAL)
    assert results("outcome") == ["scored"]
    assert "base64" not in json.dumps(endpoint.requests)


def test_the_key_is_sent_and_never_stored(dataset, score, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    endpoint.always(401, error("invalid_api_key", "Wrong key: sk-very-secret"))
    keyed = add_judge(name="k", base_url=endpoint.url, model="m", timeout=5, api_key_env="MY_KEY")
    score(dataset, *THREE, judge=keyed)
    assert set(endpoint.keys) == {"Bearer sk-very-secret"}
    stored = str(list(Transcript.objects.values()))
    assert "Wrong key: [key]" in stored
    assert "very-secret" not in stored


def test_the_local_judge_answers_inside_both_frameworks(db, score, local_model):
    answer = "Basis includes email support. The project limit is 20 requests a day."
    score(dataset_of(row(answer=answer)), *THREE, judge=local_judge())
    assert results("value", "outcome", "input_tokens") == [(0.5, "scored", 0)] * 3
    found = Score.objects.last()
    assert [one["verdict"] for one in found.transcript.findings["verdicts"]] == ["yes", "no"]
    assert "small English classifier" in found.pin.definition["judge"]["about"]
