"""`evalapp confident push`."""

import json

import pytest

from labeling.annotation.models import RowState
from labeling.audit.models import Entry
from labeling.datasets.models import Row
from tests.cast import CHUNKS, FOUR, dataset_of, import_rows, labelled, row
from tests.confident.service import KEY

pytestmark = pytest.mark.embedded_only
PUSH = ("confident", "push", "support", "--alias", "qa")


def counts(command, *flags):
    pushed = command(*PUSH, *flags, "--json")
    return [pushed[name] for name in ("added", "updated", "unchanged", "outdated", "excluded")]


def test_a_push_sends_the_export_once_and_a_pull_brings_the_same_rows_back(confident, command):
    dataset_of(labelled("q1", rag_version="v1", tags={"lang": "en"}), row("q2"), row("q3"))
    RowState.objects.filter(row__key="q3").update(exclusion="broken")
    assert "Nothing was sent" in command(*PUSH, "--dry-run")
    assert confident.datasets == {}
    assert f"'qa' at {confident.url}: 2 added, 0 updated" in command(*PUSH)
    first, _ = confident.datasets["qa"]
    assert (first["input"], first["retrievalContext"]) == ("What is the limit in q1?", CHUNKS)
    claims = first["additionalMetadata"]["evalapp_labels"]["claims"]
    assert [claim["verdict"] for claim in claims] == FOUR
    assert counts(command) == [0, 0, 2, 0, 1]
    assert len(confident.datasets["qa"]) == 2
    assert "Began to push 2 of the rows to 'qa'" in Entry.objects.get(kind="export").text
    pulled = command("confident", "pull", "qa", "--dataset", "support", "--json")
    assert (pulled["added"], pulled["updated"], pulled["unchanged"]) == (0, 0, 2)
    # A copy has no labels, and must not erase those that are there.
    command("confident", "pull", "qa", "--dataset", "copy")
    assert "0 added, 0 updated" in command("confident", "push", "copy", "--alias", "qa", "--update")


def test_the_requests_are_those_of_deepevals_own_push_and_pull(confident, command, monkeypatch):
    from deepeval.dataset import EvaluationDataset

    call = {"role": "tool", "name": "find", "arguments": {"id": 7}, "text": "Basis"}
    dataset_of(labelled(reference="12 a day.", unscored_context=[call]))
    command(*PUSH)
    our_pull, _, our_push, *_ = confident.requests
    assert our_push[-1]["goldens"][0]["toolsCalled"][0]["inputParameters"] == {"id": 7}
    monkeypatch.setenv("CONFIDENT_OPEN_BROWSER", "0")
    theirs = EvaluationDataset(confident_api_key=KEY)
    theirs.pull("qa")
    theirs.push("qa")
    assert confident.requests[-2:] == [our_pull, our_push]


def test_a_row_with_a_tools_result_comes_back_as_itself(command):
    call = {"role": "tool", "name": "find", "arguments": {"id": 7}, "text": "Basis"}
    dataset_of(row(unscored_context=[call]))
    command(*PUSH)
    assert "0 added, 0 updated" in command("confident", "pull", "qa", "--dataset", "support")


def test_new_labels_replace_the_old_only_when_asked_and_leave_the_rest(confident, command):
    dataset_of(row())
    command(*PUSH, "--queued")
    (stored,) = confident.datasets["qa"]
    stored |= {"input": "Edited there?", "comments": "Theirs", "expectedOutput": "12."}
    stored["additionalMetadata"]["ownerName"] = "qa"
    import_rows([labelled()])
    assert "--update replaces" in command(*PUSH)
    assert counts(command, "--update") == [0, 1, 0, 0, 0]
    (updated,) = confident.datasets["qa"]
    metadata = updated.pop("additionalMetadata")
    assert updated == {key: stored[key] for key in stored.keys() - {"additionalMetadata"}}
    assert metadata["ownerName"] == "qa"
    assert metadata["evalapp_labels"]["claims"][3]["verdict"] == "contradicted"


def test_masking_hides_a_value_and_does_not_make_a_row_new(confident, command):
    dataset_of(row(question="Is ann@example.com on Basis?", tags={"from": "ann@example.com"}))
    command(*PUSH, "--mask")
    assert "with --mask" in command(*PUSH, "--update", code=2)
    assert "ann@example.com" not in json.dumps(confident.requests)
    command(*PUSH[:-1], "unmasked")
    assert command(*PUSH[:-1], "unmasked", "--mask", "--json")["added"] == 0


def test_pulled_rows_are_not_pushed_back_even_if_masked(confident, command):
    confident.store("qa", {"input": "Is ann@example.com on Basis?", "actualOutput": "Yes."})
    command("confident", "pull", "qa", "--dataset", "support", "--mask")
    assert "[EMAIL_" in Row.objects.get().question
    assert counts(command) == [0, 0, 1, 0, 0]


def test_a_masked_pull_and_an_update_leave_their_reference_whole(confident, command):
    reference = "Write to ann@example.com."
    confident.store("qa", {"input": "Who?", "actualOutput": "Ann.", "expectedOutput": reference})
    command("confident", "pull", "qa", "--dataset", "support", "--mask")
    assert counts(command, "--update") == [0, 0, 1, 0, 0]
    Row.objects.update(reference="Write to bob@example.com.")
    assert counts(command, "--update", "--mask") == [0, 1, 0, 0, 0]


def test_a_row_that_was_pushed_masked_does_not_come_back_as_a_second_one(confident, command):
    dataset_of(labelled(question="Is ann@example.com on Basis?"))
    command(*PUSH, "--mask")
    confident.store("qa", {"input": "New there?", "actualOutput": "Yes."})
    pulled = command("confident", "pull", "qa", "--dataset", "support", "--json")
    assert (pulled["added"], pulled["updated"], pulled["unchanged"]) == (1, 0, 1)


def test_versions_with_one_text_are_two_rows_and_another_installation_adds_none(command, settings):
    dataset_of(row(rag_version="v1"), row(rag_version="v2"))
    assert counts(command, "--rag-version", "v1")[0] == 1
    assert counts(command, "--rag-version", "v2")[0] == 1
    settings.SECRET_KEY = "another installation's"
    assert counts(command) == [0, 0, 2, 0, 0]


def test_after_a_lost_answer_the_next_push_sends_only_the_rest(confident, command, monkeypatch):
    monkeypatch.setattr("evalapp.files.confident.pushing.BATCH", 2)
    dataset_of(*(row(f"q{number}") for number in range(5)))
    confident.behave = lambda method, reply: (
        (500, {"message": "Oops"}) if len(confident.datasets.get("qa", [])) == 4 else reply
    )
    assert "500: Oops. It had confirmed 2 of 5 rows" in command(*PUSH, code=2)
    assert "status 500" in command(*PUSH, code=2)  # It sends nothing while it cannot look.
    confident.behave = lambda method, reply: reply
    assert counts(command) == [1, 0, 4, 0, 0]
    assert len(confident.datasets["qa"]) == 5


def test_rows_that_cannot_be_read_back_are_not_called_pushed(confident, command):
    dataset_of(row())
    confident.behave = lambda method, reply: (404, {}) if method == "GET" else reply
    assert "gives back 0 of them" in command(*PUSH, code=2)


def test_an_alias_stays_text(confident, command):
    dataset_of(row())
    command("confident", "push", "support", "--alias", "My set/1?#:goldenId")
    assert list(confident.datasets) == ["My set/1?#:goldenId"]
    assert "Give the alias" in command("confident", "push", "support", "--alias", "..", code=2)
