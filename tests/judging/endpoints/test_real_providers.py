"""Replies in the shapes that Ollama, Anthropic, Gemini, Groq, OpenRouter and Azure send."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.judging.endpoints import accounting, replies, thinking
from evalapp.judging.models import Judge, Run, Score
from evalapp.judging.pins.defining import choose
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.runs import jobs, restarting, scoring
from evalapp.judging.runs.progress import progress
from evalapp.judging.runs.replaying import replay_all
from evalapp.judging.runs.worker import look_for_work
from tests.cast import Person, dataset_of, row, start
from tests.judge import agree, completion, error

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"


@pytest.fixture
def dataset(db):
    return dataset_of(row())


def rows(number):
    return dataset_of(*(row(f"q{n}") for n in range(number)))


def results(*fields):
    return list(Score.objects.values_list(*fields, flat=len(fields) == 1))


def with_usage(reply, prompt, completed, total, **details):
    usage = {"prompt_tokens": prompt, "completion_tokens": completed, "total_tokens": total}
    return completion(reply) | {"usage": usage | details}


def at_verdicts(endpoint, answer):
    """`answer` is given the right reply."""
    endpoint.behave = lambda step, reply, request: (
        answer(reply) if step == "verdicts" else agree(step, reply, request)
    )


def replays(dataset):
    row_ids = list(Score.objects.values_list("row", flat=True).distinct())
    return [replay.is_same for replay in replay_all(dataset, row_ids)]


def resumed(run):
    restarting.resume(run)
    look_for_work()
    run.refresh_from_db()
    return run


def format_of(request):
    return request.get("response_format", {}).get("type")


def test_a_prompt_that_the_server_cut_is_not_scored(db, score, endpoint):
    dataset = dataset_of(row("long", contexts=["The plan has seats. " * 2000]), row("short"))
    endpoint.behave = lambda _, reply, request: with_usage(
        reply, min(4096, len(str(request)) // 4), 20, None
    )
    run = score(dataset, RAGAS, DEEPEVAL)
    assert (run.state, results("outcome")) == (
        "finished",
        ["context_too_long"] * 2 + ["scored"] * 2,
    )
    assert "larger context on the server" in results("transcript__error")[0]
    assert results("input_tokens")[0] > 4096
    assert replays(dataset) == [True] * 4


@pytest.mark.parametrize(
    ("prompt", "tokens", "fault"),
    [
        ("word " * 7000, 4096, "context_too_long"),  # 8.5 characters a token
        ("word " * 7000, 2050, "context_too_long"),
        ("word " * 7000, 7000, None),
        ("word " * 7000, 100, None),
        (("| cell" + " " * 60) * 1000, 3000, None),
    ],
    ids=["cut", "cut to half", "five a token", "a small count", "a padded table"],
)
def test_only_a_large_count_that_is_far_too_low_shows_a_cut(prompt, tokens, fault):
    request = {"messages": [{"role": "user", "content": prompt}]}
    exchange = {"request": request, "status": 200, "reply": with_usage({}, tokens, 1, None)}
    assert replies.provider_fault(exchange) == fault


@pytest.mark.parametrize("unwraps", [False, True])
def test_a_draft_in_the_thinking_is_never_scored(dataset, score, endpoint, unwraps):
    def drafting(reply):
        draft = json.dumps(reply).replace('"verdict": 0', '"verdict": 1')
        return completion(f"<think>Say:\n```json\n{draft}\n```\nNo.</think>\n{json.dumps(reply)}")

    at_verdicts(endpoint, drafting)
    score(dataset, RAGAS, judge=change_judge("mock", unwrap_fences=unwraps))
    assert results("value", "outcome", "fenced") == [(0.5, "scored", False)]


def test_a_draft_in_thinking_that_was_cut_off_is_truncated(dataset, score, endpoint):
    at_verdicts(endpoint, lambda reply: completion(f"<think>{json.dumps(reply)} But", "length"))
    score(dataset, RAGAS, DEEPEVAL)
    assert results("value", "outcome") == [(None, "truncated")] * 2


THINKING = {
    "think": lambda text: f"<think>It wants {{verdicts}}.</think>\n\n{text}",
    "reasoning": lambda text: f"<reasoning>Two hold.</reasoning>{text}",
    "parts": lambda text: [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Two {hold}."}]},
        {"type": "text", "text": text},
    ],
}


def thinker(shape):
    def behave(step, reply, request):
        answer = completion(reply)
        answer["choices"][0]["message"]["content"] = THINKING[shape](json.dumps(reply))
        return answer

    return behave


@pytest.mark.parametrize("shape", THINKING)
def test_a_framework_gets_the_final_text_and_the_pin_says_so(dataset, score, endpoint, shape):
    endpoint.behave = endpoint.check = thinker(shape)
    run = score(dataset, RAGAS, DEEPEVAL)
    assert results("value", "pin__definition__judge__strip_thinking") == [(0.5, True), (0.75, True)]
    assert [pin.name for pin in run.pins.order_by("pk")] == ["Ragas (mock)", "DeepEval (mock)"]
    (first, *_), *_ = results("transcript__exchanges")
    assert first["reply"] == thinker(shape)("", json.loads(thinking.final_text(first)), {})
    assert replays(dataset) == [True, True]


def test_thinking_that_begins_in_mid_run_leaves_the_run_under_one_pin(db, score, endpoint):
    endpoint.behave = lambda *asked: (thinker("think") if "in q1" in str(asked) else agree)(*asked)
    run = score(dataset := rows(3), RAGAS)
    (pin,) = run.pins.all()
    assert pin == choose(RAGAS, Judge.objects.get(name="mock"), dataset).pin()
    assert pin.definition["judge"]["strip_thinking"] is True
    assert (results("pin", "value"), len(endpoint.requests)) == ([(pin.pk, 0.5)] * 3, 6)
    assert replays(dataset) == [True] * 3


def test_a_row_in_flight_when_thinking_is_found_joins_the_new_pin(db, judge, endpoint):
    run = start(rows(2), judge, RAGAS)
    Run.objects.update(needs_check=False)
    first, second = jobs.take(), jobs.take()
    for job, behave in ((first, thinker("think")), (second, agree)):
        endpoint.behave = behave
        scoring.score(job, job.pin)
    assert results("pin") == [run.pins.get().pk] * 2


def test_an_answer_that_quotes_a_tag_changes_no_pin(db, score, judge):
    dataset = dataset_of(row(answer="It prints <think>first</think> as text."))
    before = choose(RAGAS, judge, dataset).pin()
    assert score(dataset, RAGAS).pins.get() == before
    assert results("transcript__findings__claims") == [["It prints <think>first</think> as text."]]


@given(st.text("a<>/ \n{}"), st.text("a<>/ think").map(lambda text: "{" + text))
def test_only_the_leading_block_is_removed(thought, answer):
    answer += "<think>quoted</think>"
    assert (
        thinking.final_text({"reply": completion(f" <think>{thought}</think>\n{answer}")}) == answer
    )
    assert not thinking.has_thinking({"reply": completion(answer)})


@pytest.mark.parametrize("completed", [50, 550], ids=["beside the completion", "inside it"])
def test_thinking_tokens_are_paid_for_once(dataset, score, endpoint, completed):
    endpoint.behave = lambda _, reply, __: with_usage(reply, 300, completed, 850)
    score(dataset, RAGAS)
    assert results("output_tokens", "cost") == [(1100, pytest.approx((600 * 2 + 1100 * 10) / 1e6))]


@given(st.integers(0, 10**6), st.integers(0, 10**6), st.integers(0, 10**6))
def test_output_is_all_that_is_not_prompt(prompt, completed, hidden):
    reply = with_usage({}, prompt, completed, prompt + completed + hidden)
    exchange = {"request": {"messages": []}, "status": 200, "reply": reply}
    assert accounting.tokens([exchange]) == (prompt, completed + hidden)


@pytest.mark.parametrize(("price", "cost"), [("", 4400), ("0.5", 2000), ("0", 1200)])
def test_cached_tokens_have_their_own_price(dataset, command, judge, endpoint, price, cost):
    cached = {"prompt_tokens_details": {"cached_tokens": 800}}
    endpoint.behave = lambda _, reply, __: with_usage(reply, 1000, 20, 1020, **cached)
    command("judge", "edit", "mock", "--price-cached", price)
    command("run", "support", "--judge", "mock", "--metric", RAGAS, "--wait")
    assert results("cost") == [pytest.approx(cost / 1e6)]


@pytest.mark.parametrize("reason", ["error", "insufficient_system_resource"])
def test_a_reply_that_the_provider_broke_off_is_its_fault(dataset, score, endpoint, reason):
    at_verdicts(endpoint, lambda reply: completion(reply, reason))
    score(dataset, RAGAS)
    assert (results("outcome", "bad_replies"), len(endpoint.requests)) == (
        [("provider_error", 0)],
        4,
    )
    broken = iter([completion('{"state', reason)])
    at_verdicts(endpoint, lambda reply: next(broken, completion(reply)))
    assert score(dataset, RAGAS).scores.values_list("value", "bad_replies").get() == (0.5, 0)
    assert replays(dataset) == [True]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (completion('{"state', "model_length"), "truncated"),
        ((400, error("json_validate_failed", 'Failed: {"too long')), "invalid_json"),
    ],
)
def test_what_the_model_did_wrong_stands(dataset, score, endpoint, answer, outcome):
    at_verdicts(endpoint, lambda _: answer)
    score(dataset, RAGAS, DEEPEVAL)
    endpoint.behave = agree
    again = progress(score(dataset, RAGAS, DEEPEVAL))
    assert (again.outcomes, again.reused) == ({outcome: 2}, 2)
    assert 0 not in results("bad_replies")


def refusing(endpoint, formats, body):
    endpoint.behave = endpoint.check = lambda *asked: (
        (400, body) if format_of(asked[2]) in formats else agree(*asked)
    )


@pytest.mark.parametrize(
    "body",
    [
        error("invalid_request_error", "response_format.type: Input should be 'json_schema'"),
        {"error": "'response_format.type' must be 'json_schema' or 'text'"},
    ],
)
def test_a_refused_json_object_is_left_out(dataset, score, judge, endpoint, body):
    deepevals = choose(DEEPEVAL, judge, dataset).pin()
    refusing(endpoint, ["json_object"], body)
    run = score(dataset, RAGAS, DEEPEVAL)
    assert results("value", "pin__definition__reply_format") == [
        (0.5, "prompt only"),
        (0.75, "by model name"),
    ]
    assert (deepevals in run.pins.all(), replays(dataset)) == (True, [True, True])
    assert progress(score(dataset, RAGAS, judge=Judge.objects.get(name="mock"))).reused == 1


def test_a_cure_that_does_not_help_is_not_kept(dataset, score, endpoint):
    endpoint.check = lambda *_: (400, error("bad", "response_format is not supported"))
    assert score(dataset, RAGAS).state == "paused"
    assert Judge.objects.get(name="mock").refuses == []


@pytest.mark.parametrize(
    ("formats", "pinned", "sent"),
    [
        (["json_schema"], "json_object", "json_object"),
        (["json_schema", "json_object"], "prompt only", None),
    ],
)
def test_the_check_sends_deepevals_own_format(dataset, score, endpoint, formats, pinned, sent):
    refusing(endpoint, formats, error("BadRequest", "This response_format needs a later version."))
    score(dataset, DEEPEVAL, judge=change_judge("mock", model="gpt-4o"))
    assert results("value", "pin__definition__reply_format") == [(0.75, pinned)]
    assert ({*map(format_of, endpoint.requests)}, replays(dataset)) == ({sent}, [True])


def test_the_check_pauses_before_any_row_for_a_parameter_with_no_cure(dataset, score, endpoint):
    refusal = (400, error("bad", "logprobs is not supported"))
    endpoint.check = lambda *asked: refusal if "logprobs" in asked[2] else agree(*asked)
    run = score(
        dataset, "deepeval.g_eval:criteria=Kind", judge=change_judge("mock", model="gpt-4o")
    )
    assert (run.state, "logprobs" in run.reason, endpoint.requests) == ("paused", True, [])


def test_the_check_sends_what_ragas_sends_to_a_reasoning_model(dataset, score, endpoint):
    score(dataset, RAGAS, judge=change_judge("mock", model="gpt-5"))
    (check,), row_request = endpoint.checks, endpoint.requests[0]
    assert check | {"messages": None} == row_request | {"messages": None}


def gemini(quota_id):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "31.5s"}]
    return 429, [{"error": {"code": 429, "message": "Over the quota.", "details": details}}]


def test_a_delay_in_the_body_is_waited_for(dataset, score, endpoint, slept):
    answers = iter([gemini("RequestsPerMinutePerProject")])
    endpoint.behave = lambda *asked: next(answers, None) or agree(*asked)
    score(dataset, RAGAS)
    assert (results("outcome"), sum(slept)) == (["scored"], pytest.approx(31.5))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (gemini("RequestsPerDayPerProject"), "Over the quota."),
        ((400, error(None, "Your credit balance is too low to go on.")), "credit balance"),
        ((200, error(402, "Add credits.")), "Add credits."),
    ],
)
def test_an_empty_quota_pauses_the_run_after_one_try(db, score, endpoint, answer, words):
    endpoint.always(*answer)
    run = score(rows(2), RAGAS)
    assert (run.state, words in run.reason) == ("paused", True)
    assert (results("outcome"), len(endpoint.requests)) == (["quota"], 1)


def test_ten_rows_with_the_same_error_pause_the_run_and_are_asked_again(db, score, endpoint):
    ids = count(10**9)
    endpoint.behave = lambda *_: (404, error("model_not_found", f"It is gone (req_{next(ids)})."))
    run = score(rows(12), RAGAS)
    assert (run.state, "It is gone" in run.reason, len(endpoint.requests)) == ("paused", True, 10)
    endpoint.behave = agree
    assert (resumed(run).state, progress(run).outcomes) == ("finished", {"scored": 12})


def test_a_run_pauses_again_while_its_judge_fails_the_check_too(db, score, endpoint):
    endpoint.behave = endpoint.check = lambda *_: (503, "Down")
    assert resumed(score(rows(10), RAGAS)).state == "paused"


def test_a_resume_gets_past_rows_whose_error_is_their_own(db, score, endpoint):
    endpoint.behave = lambda *asked: (
        (400, "Blocked") if asked[0] == "claims" and "in q11" not in str(asked) else agree(*asked)
    )
    run = score(rows(12), RAGAS)
    assert run.state == "paused"
    assert progress(resumed(run)).outcomes == {"provider_error": 11, "scored": 1}


def test_errors_that_differ_do_not_pause_the_run(db, score, endpoint):
    numbers = count()
    endpoint.behave = lambda *_: (400, error("bad", f"Bad character at {next(numbers)}."))
    assert score(rows(11), RAGAS).state == "finished"


def test_a_status_inside_a_200_counts_as_the_status(dataset, score, endpoint, slept):
    answers = iter([error(429, "Upstream is busy.")] * 4)
    endpoint.behave = lambda *asked: next(answers, None) or agree(*asked)
    score(dataset, RAGAS)
    assert (results("outcome"), len(slept), replays(dataset)) == (["scored"], 4, [True])


@pytest.mark.parametrize("status", [429, 413])
def test_a_request_above_the_accounts_limit_gets_one_try(dataset, score, endpoint, status):
    said = "Request too large for mock on tokens per minute (TPM): Limit 500, Requested 900."
    endpoint.always(status, error("rate_limit_exceeded", said), {"Retry-After": "600"})
    run = score(dataset, RAGAS)
    ((outcome, words),) = results("outcome", "transcript__error")
    assert (run.state, outcome, len(endpoint.requests)) == ("finished", "context_too_long", 1)
    assert "account's limit" in words and "Limit 500" in words


def test_an_ordinary_limit_on_tokens_is_waited_for(dataset, score, endpoint):
    said = "Rate limit reached on tokens per min (TPM): Limit 500, Used 400, Requested 200."
    endpoint.always(429, error("rate_limit_exceeded", said))
    score(dataset, RAGAS)
    assert (results("outcome"), len(endpoint.requests)) == (["rate_limited"], 5)


@pytest.mark.parametrize(
    ("flags", "limits"),
    [
        ([], [4096, None]),
        (["--max-tokens", 500], [500, 500]),
        (["--ragas-max-tokens", 1024], [1024, None]),
    ],
)
def test_a_new_judge_gives_ragas_4096_tokens(dataset, command, endpoint, flags, limits):
    command("judge", "add", "new", "--base-url", endpoint.url, "--model", "m", *flags)
    command("run", "support", "--judge", "new", "--metric", RAGAS, DEEPEVAL, "--wait")
    sent = [request.get("max_tokens") for request in endpoint.requests]
    assert sent == [limits[0]] * 2 + [limits[1]] * 4
    assert results("pin__definition__sampling__max_tokens") == limits


def test_the_page_gives_a_new_judge_4096_and_leaves_a_stored_one_alone(dataset, judge):
    form = {
        "name": "new",
        "kind": "endpoint",
        "base_url": judge.base_url,
        "model": "m",
        "timeout": 9,
    }
    admin = Person("admin", dataset, "admin").client
    admin.post("/judges/", form)
    admin.post(f"/judges/{judge.pk}/", form)
    limits = Judge.objects.filter(model="m").values_list("name", "ragas_max_tokens")
    assert dict(limits) == {"new": 4096, "mock": None}


def test_a_model_with_no_room_for_the_limit_pauses_the_run_with_the_cure(dataset, score, endpoint):
    endpoint.check = lambda *_: (400, error(400, "The maximum context length is 2048 tokens."))
    assert "lower --max-tokens" in score(dataset, RAGAS).reason


def test_azures_v1_address_gets_no_deployment_path(dataset, score, endpoint):
    azure = {"base_url": f"{endpoint.root}/openai/v1/", "api_version": "2024-10-21"}
    score(dataset, RAGAS, judge=change_judge("mock", **azure))
    assert set(endpoint.paths) == {"/openai/v1/chat/completions"}
