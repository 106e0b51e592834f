import json

import pytest

from evalapp.judging.models import DraftPrompt, Run
from evalapp.judging.runs.progress import progress
from evalapp.judging.runs.worker import look_for_work
from labeling.annotation.models import Label
from tests.cast import FOUR, Person, configure, dataset_of, labelled, ledger, row
from tests.judge import PROSE, completion


@pytest.fixture
def lead(db):
    return Person("lead", dataset_of(row(), labelled("done")), "lead")


@pytest.fixture
def draft(lead, judge):
    def draft(prompt="Split it.", work=True, **fields):
        lead.post("drafting/", prompt=prompt, judge=judge.pk, start="", **fields)
        if work:
            look_for_work()
        return Run.objects.latest("pk")

    return draft


def test_annotators_start_from_the_drafted_claims(lead, draft, endpoint):
    endpoint.always(completion('Here:\n```json\n{"claims": ["One fact.", {"text": "Two."}]}\n```'))
    assert progress(draft()).outcomes == {"scored": 1}
    (request,) = endpoint.requests
    assert request["messages"][0]["content"].startswith("Split it.")
    assert set(json.loads(request["messages"][1]["content"])) == {"question", "answer"}
    sheet = lead.sheet()
    assert [claim["text"] for claim in sheet["work"]["answer"]] == ["One fact.", "Two."]
    assert sheet["shapes"] == ["answer"]
    assert "version 1 of the prompt" in ledger(lead.dataset).row.claim_sets.get().reason


def test_a_changed_prompt_is_a_new_version(draft):
    assert [draft(text).prompt.version for text in ("One", "One", "Two")] == [1, 1, 2]
    assert [prompt.text for prompt in DraftPrompt.objects.order_by("version")] == ["One", "Two"]


def test_drafted_verdicts_are_a_models_and_stay_hidden(lead, draft):
    draft(with_verdicts="on")
    found = ledger(lead.dataset)
    assert [(label.source, label.verdict) for label in found.history] == [
        ("model", verdict) for verdict in FOUR
    ]
    assert found.history[3].evidence["text"] == "12 requests a day"
    assert found.state.oracles == {}
    assert [claim["hint"] for claim in lead.label()["work"]["answer"]] == [None] * 4
    assert not Label.objects.filter(assisted=True).exists()


def test_assisted_labelling_shows_them_and_marks_every_label(lead, draft):
    draft(with_verdicts="on")
    configure(lead.dataset, assisted=True)
    sheet = lead.sheet()
    assert [claim["hint"]["verdict"] for claim in sheet["work"]["answer"]] == FOUR
    configure(lead.dataset, assisted=False)  # too late: they have been seen
    lead.label(sheet=sheet)
    assert [label.assisted for label in Label.objects.filter(user=lead.user)] == [True] * 4


def test_a_contradiction_with_an_invented_quote_is_no_verdict(lead, draft, endpoint):
    claim = {"text": "It is 20.", "verdict": "contradicted", "evidence": "Not in any chunk"}
    endpoint.always(completion({"claims": [claim]}))
    draft(with_verdicts="on")
    assert (len(ledger(lead.dataset).claims), ledger(lead.dataset).history) == (1, [])


def test_a_bad_reply_leaves_the_sentences_and_can_be_read(lead, draft, endpoint):
    endpoint.always(completion(PROSE))
    run = draft()
    assert progress(run).outcomes == {"invalid_json": 1}
    assert PROSE in lead.get(f"runs/{run.pk}/jobs/{run.jobs.get().pk}/").text
    assert len(lead.sheet()["work"]["answer"]) == 4


def test_claims_that_were_shaped_meanwhile_stay(lead, draft, endpoint):
    endpoint.always(completion({"claims": ["Another."]}))
    draft(work=False)
    lead.label()
    look_for_work()
    assert ledger(lead.dataset).state.verdicts == FOUR
