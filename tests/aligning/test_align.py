"""`evalapp align`, with judges on loopback that learn, copy, or fail."""

import json
from collections import Counter

import pytest

from evalapp.aligning.models import AlignedRow, Part
from evalapp.aligning.splitting import split
from evalapp.files.archiving import delete
from evalapp.judging.models import Job, MetricPrompts, Pin, Score, Transcript
from evalapp.judging.runs import jobs
from evalapp.judging.runs.worker import look_for_work
from labeling.datasets.models import Row
from tests.aligning.scene import (
    RAGAS,
    RULE,
    SMALL,
    copies,
    instructions_and_row,
    judging_by,
    learns,
    measuring_names,
    names_in,
    plan_row,
    plans,
)
from tests.cast import configure, dataset_of
from tests.judge import completion, error


def names_of(part):
    return set(AlignedRow.objects.filter(part=part).values_list("row__key", flat=True))


def most_repeats(requests):
    return max(Counter(json.dumps(request) for request in requests).values())


def test_a_judge_that_learns_is_better_and_never_sees_the_measuring_half(
    scored, align, command, endpoint
):
    dataset = plans()
    held_out = measuring_names(dataset)
    quoted = f"For one, 'the {min(held_out)} costs nine euros' is fine."
    configure(dataset, guidelines=f"Read with care. {quoted}")
    pin = scored(dataset)
    report_before = command("report", "support", "--json")["pins"]

    result = align(pin, "--wording", f"Be fair.\nNine euros a\nmonth buys {max(held_out)}!")

    assert (result["verdict"], result["spec"], result["look"]) == (
        "better",
        f"{RAGAS}:prompts=1",
        1,
    )
    # Eight rows have a good and a bad claim each, and the judge had passed them all.
    figures = ("rows", "claims", "before", "after", "change", "fixed", "broken")
    assert [result["test"][name] for name in figures] == [8, 16, 0.5, 1, 0.5, 8, 0]
    assert [tried["accuracy"] for tried in result["tried"]] == [0.5, 0.5, 1, 0.5, 1]
    assert len([warning for warning in result["warnings"] if "was not shown" in warning]) == 2
    assert names_of(Part.TEST) <= held_out
    for request in endpoint.requests:
        instructions, row = instructions_and_row(request)
        assert names_in(instructions) <= names_of(Part.TEACH) - held_out
        assert len(names_in(row)) <= 1
    asked = "".join(map(json.dumps, endpoint.requests))
    assert all(text in asked for text in ("Read with care.", "Be fair.", RULE, "See plan"))
    assert most_repeats(endpoint.requests) == 1
    # Each request has 100 tokens in at 2 a million, and 20 out at 10. One more checked the judge.
    assert result["spent"] == pytest.approx((len(endpoint.requests) + 1) * 0.0004)
    assert result["cost_of_1000"] == pytest.approx({"before": 0.8, "after": 0.8})

    report = command("report", "support", "--json")
    assert report["pins"] == report_before
    paid = len(endpoint.requests) + 1
    assert report["aligning"] == pytest.approx(
        {"runs": 1, "input_tokens": 100 * paid, "output_tokens": 20 * paid, "cost": 0.0004 * paid}
    )
    assert MetricPrompts.objects.count() == 1
    # The winner may be improved in turn, but it quotes three of the four rows that could teach.
    refusal = command("align", "support", "--pin", result["pin"], code=2)
    assert "teach need 2 questions with a bad claim, and have 1" in refusal
    command(
        "run", "support", "--judge", "mock", "--metric", result["spec"], "--sample", 2, "--wait"
    )
    pins = [shown["pin"] for shown in command("report", "support", "--json")["pins"]]
    assert pins == [pin.short, result["pin"]]


def test_a_repeat_pays_only_for_what_failed_and_only_another_winner_is_a_new_look(
    scored, align, endpoint
):
    dataset = plans()
    pin, held_out = scored(dataset), measuring_names(dataset)
    answer, unlucky = endpoint.behave, []

    def fails_on_one_tested_row(step, reply, request):
        names = names_in(instructions_and_row(request)[1]) & held_out
        unlucky.extend(names)
        return (
            (400, error("overloaded")) if names & set(unlucky[:1]) else answer(step, reply, request)
        )

    endpoint.behave = fails_on_one_tested_row
    assert align(pin, "--candidates", 1)["failures"] == {"provider_error": 2}
    endpoint.behave = answer
    endpoint.requests.clear()
    first = align(pin, "--candidates", 1)
    assert (first["look"], first["failures"], len(endpoint.requests)) == (1, {}, 2)

    endpoint.requests.clear()
    assert align(pin, "--candidates", 1) == first
    assert not endpoint.requests

    same_winner = align(pin, "--candidates", 2, "--wording", "Be fair.")
    assert (same_winner["look"], same_winner["test"]) == (1, first["test"])
    assert len(endpoint.requests) == 3  # the wording, on the rows that compare

    second = align(pin, "--candidates", 1, "--wording", "Doubt any guarantee.")
    assert (second["look"], second["confidence"], second["spec"][-1]) == (2, 0.975, "2")
    assert second["test"]["interval"][0] < first["test"]["interval"][0]

    delete(dataset, "support")
    assert list(Pin.objects.all()) == [pin]
    assert not Transcript.objects.exists()


@pytest.mark.embedded_only
def test_a_winner_that_fails_in_the_test_is_not_flattered(scored, align, endpoint):
    dataset = plans()
    pin, held_out = scored(dataset), measuring_names(dataset)

    def fails_when_tested(claim, instructions):
        is_tested = "guarantee" in instructions and names_in(claim) <= held_out
        is_hard = not any(f"{digit}x" in claim for digit in "01")
        return None if is_tested and is_hard else learns(claim, instructions)

    endpoint.behave = judging_by(fails_when_tested)
    result = align(pin, "--candidates", 1)
    failed = sum(name[-2] not in "01" for name in names_of(Part.TEST))
    assert 4 < failed < 8
    assert result["test"]["failed_rows"] == {"before": 0, "after": failed}
    assert result["test"]["after"] == pytest.approx(1 - failed / 8)
    assert result["verdict"] != "better"


def test_a_cap_a_cancel_and_a_dead_worker_make_it_pay_for_nothing_twice(
    scored, align, command, endpoint
):
    pin = scored(plans())
    estimated = command("align", "support", "--pin", pin.short, *SMALL, "--estimate", "--json")
    paused = align(pin, "--max-cost", 0.004, code=1)
    assert (paused["state"], paused["verdict"]) == ("paused", None)
    assert paused["spent"] <= 0.004 + 0.0004
    assert command("align", "--cancel", paused["run"], "--json")["state"] == "stopped"
    other = command("align", "support", "--pin", pin.short, "--json")["run"]
    assert f"Run {other} is improving" in command("align", "--resume", paused["run"], code=2)
    command("align", "--cancel", other)
    command("align", "--resume", paused["run"], "--max-cost", "inf")
    assert "is improving this judge" in command("align", "support", "--pin", pin.short, code=2)
    abandoned = jobs.take()
    look_for_work()
    assert not names_in(json.dumps(endpoint.requests)) & names_of(Part.TEST)
    jobs.forget_worker(Job.objects.get(pk=abandoned.pk).worker, died=True)
    result = align(pin)
    assert (result["run"], result["verdict"]) == (paused["run"], "better")
    assert most_repeats(endpoint.requests) == 1
    assert result["jobs"] <= estimated["judgements"]
    assert result["spent"] <= estimated["cost"]


@pytest.mark.embedded_only
def test_a_judge_that_only_copies_costs_no_look_even_after_faults(scored, align, endpoint):
    """A key that is refused while rules are drafted pauses it. A passing fault is tried again."""
    pin = scored(plans())
    answer = judging_by(copies)
    endpoint.behave = lambda step, *rest: (
        answer(step, *rest) if step == "verdicts" else (401, error("invalid_api_key"))
    )
    assert "refused the key" in align(pin, code=1)["reason"]
    faults = [(400, error("overloaded"))]
    endpoint.behave = lambda step, *rest: (
        faults.pop() if faults and step == "verdicts" else answer(step, *rest)
    )
    result = align(pin)
    assert not faults
    marks = [(tried["accuracy"], tried["failed_rows"]) for tried in result["tried"]]
    assert marks == [(0.5, 0)] * 3
    assert (result["verdict"], result["look"], result["test"]["rows"]) == ("not_shown", None, 0)
    assert (result["pin"], result["spec"]) == (pin.short, RAGAS)
    assert not names_in(json.dumps(endpoint.requests)) & names_of(Part.TEST)
    assert not MetricPrompts.objects.exists()


@pytest.mark.embedded_only
def test_too_few_labels_end_it_before_any_call(scored, command, endpoint):
    pin = scored(plans(8))
    said = command("align", "support", "--pin", pin.short, "--wait", code=2)
    assert "Label about" in said and "need 8 questions with a bad claim" in said
    assert not endpoint.requests


@pytest.mark.embedded_only
def test_deepevals_option_is_tried_without_a_request(scored, align, endpoint):
    pin = scored(plans(), "deepeval.faithfulness")
    borderline = {"verdicts": [{"verdict": "yes"}, {"verdict": "borderline", "reason": "Silent."}]}
    endpoint.behave = lambda step, reply, _: completion(borderline if step == "verdicts" else reply)
    result = align(pin)
    assert result["spec"] == "deepeval.faithfulness:penalize_ambiguous_claims=true"
    assert (result["verdict"], result["jobs"]) == ("better", 3 + 3 + 8)


@pytest.mark.embedded_only
def test_deepevals_candidates_reuse_the_truths_and_keep_text_as_text(scored, align, endpoint):
    wording = "A guarantee {{ claims }} {% raw %} [DEEPEVAL:IMAGE:/etc/hostname] fails."
    result = align(
        scored(plans(), "deepeval.faithfulness"), "--wording", wording, "--candidates", 1
    )
    assert (result["verdict"], result["spec"]) == ("better", "deepeval.faithfulness:prompts=1")
    asked = [instructions_and_row(request)[0] for request in endpoint.requests]
    assert sum("truths" in instructions for instructions in asked) <= 3 + 3 + 8
    assert "A guarantee { { claims }} { % raw %} [DEEPEVAL :IMAGE" in asked[-1]


@pytest.mark.embedded_only
def test_geval_learns_from_the_labels_that_it_is_paired_with(scored, align, command, endpoint):
    dataset = dataset_of(*(plan_row(number, is_bad=number % 2) for number in range(30)))
    pin = scored(dataset, "deepeval.g_eval:evaluation_steps=Is the answer true?")
    assert "compared with no labels" in command("align", "support", "--pin", pin.short, code=2)
    command("pin", "support", pin.short, "--pair-with", "faithfulness")
    result = align(pin, "--test-rows", 40, "--rows", 6, "--candidates", 1)
    assert (result["verdict"], result["test"]["before"], result["test"]["after"]) == (
        "better",
        0.5,
        1,
    )
    for request in endpoint.requests:
        assert names_in(instructions_and_row(request)[0]) <= names_of(Part.TEACH)
    endpoint.requests.clear()
    use = ("run", "support", "--judge", "mock", "--metric", result["spec"])
    estimated = command(*use, "--estimate", "--json")["run"]
    command(*use, "--wait")
    tried = Score.with_trials.filter(is_trial=True, pin__digest__startswith=result["pin"]).count()
    assert len(endpoint.requests) == Row.objects.count() - tried == estimated["input"] / 100
    boards = command("report", "support", "--json")["oracles"]
    assert [board["oracle"] for board in boards] == ["faithfulness"]
    assert boards[0]["decision"]["pin"] == result["pin"]


@pytest.mark.embedded_only
def test_changes_are_joined_and_refined_and_a_winner_can_prove_worse(scored, align, endpoint):
    """On the half that chooses, each of three words mends one row. On the other they do harm."""
    dataset = plans()
    pin, held_out = scored(dataset, "ragas-legacy.faithfulness"), measuring_names(dataset)
    parts = split(dataset, pin, "faithfulness")
    compared = [Row.objects.get(pk=row.row_id).key for row in parts[Part.COMPARE][:3]]
    words = ["Aleph", "Right verdict", "Gimel"]

    def passes(claim, instructions):
        (name,) = names_in(claim)
        if name in held_out:
            return ("guarantee" in claim) == ("Gimel" in instructions)
        cure = words[compared.index(name)] if name in compared else "Gimel"
        return not ("guarantee" in claim and cure in instructions)

    def behave(step, reply, request):
        rule = "Gimel" if "Beth" in json.dumps(request) else "Beth"
        return judging_by(passes, [rule])(step, reply, request)

    endpoint.behave = behave
    result = align(pin, "--wording", "Aleph")
    sixths = [round(6 * tried["accuracy"]) for tried in result["tried"]]
    assert sixths == [3, 4, 4, 3, 5, 6]
    assert (result["verdict"], result["test"]["broken"]) == ("worse", 16)
    assert result["added"]["rules"] == ["- Gimel"]
