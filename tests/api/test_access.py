"""Every operation, tried by everyone. A new one fails here until it has an entry."""

from functools import cache

import pytest
from django.db import transaction
from django.test import Client

from evalapp.api.urls import api, urlpatterns
from labeling.accounts.models import Token
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset
from tests.api.leading import CALLS
from tests.api.program import ROOT, Program, checked, refused
from tests.cast import dataset_of, labelled, ledger, row

OPERATIONS = {
    "any role": """get_me list_datasets get_dataset take_next_row get_sheet submit_labels skip_row
        flag_row suggest_evidence list_labels get_offered_kinds""",
    "lead": """add_dataset get_settings change_settings list_rows add_rows get_row list_runs
        start_run estimate_run get_run stop_run resume_run retry_run list_pins get_agreement
        list_alignments start_alignment estimate_alignment get_alignment use_alignment
        export_metric check_batch store_batch
        count_kinds rename_kind merge_kind split_kind list_notes
        list_judges list_metrics get_masking change_masking get_pin_settings change_pin_settings
        get_declines change_declines
        get_aims change_aims list_signatures sign_decision
        list_own_questions add_own_question get_own_question edit_own_question
        retire_own_question restore_own_question get_question_judge
        list_snapshots create_snapshot diff_snapshots remove_snapshot""",
    "lead, who then has seen scores": "list_scores get_score get_report export_dataset",
}
NEEDS = {name: who for who, names in OPERATIONS.items() for name in names.split()}
SECRETS = ["0.8137", "judges-reason", "bobs-note", "bob-the-other", "drafted-by", "hidden-version"]
RUN = {"judge": "drafted-by", "metrics": ["ragas.faithfulness"]}


@cache
def operations():
    return [
        (details["operationId"], method.upper(), path.removeprefix(ROOT))
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method, details in methods.items()
    ]


def try_all(program, world, only=NEEDS, **ids):
    bodies = {
        "add_dataset": {"name": "new"},
        "change_settings": {},
        "change_masking": {},
        "change_pin_settings": {},
        "change_declines": {"add": ["No idea"]},
        "change_aims": {"catch": 0.8, "block": 0.2},
        "sign_decision": {"fingerprint": "unread"},
        "add_own_question": {"key": "brief", "text": "Is it brief?"},
        "edit_own_question": {},
        "restore_own_question": {},
        "rename_kind": {"name": "wrong number", "to": "wrong figure"},
        "merge_kind": {"name": "wrong number", "into": "wrong number"},
        "split_kind": {"name": "wrong number"},
        "create_snapshot": {"name": "second"},
        "add_rows": {"rows": [row("q2")]},
        "check_batch": {"rows": [row("q2")]},
        "store_batch": {"rows": [row("q2")]},
        "submit_labels": world.submission,
        "suggest_evidence": {"claims": [{"text": "The limit is 12."}]},
        "skip_row": {"reason": "Unclear."},
        "flag_row": {"reason": "Broken."},
        "start_run": RUN,
        "estimate_run": RUN,
        "start_alignment": {"pin": "ragas.faithfulness"},
        "estimate_alignment": {"pin": "ragas.faithfulness"},
    }
    queries = {"export_dataset": {"format": "jsonl"}, "diff_snapshots": {"before": "first"}}
    routes = {
        name: (method, path.format(**world.ids | ids))
        for name, method, path in operations()
        if name in only
    }
    return {
        name: program.send(*routes[name], bodies.get(name), **queries.get(name, {}))
        for name in only
    }


def test_every_operation_has_an_entry():
    assert sorted(name for name, _, _ in operations()) == sorted([*NEEDS, *CALLS])
    undocumented = {pattern.name for pattern in urlpatterns} - {*NEEDS, *CALLS}
    assert undocumented == {None, "api-root", "docs", "openapi-json"}


def test_only_a_living_token_of_an_active_person_lets_anyone_in(world):
    revoked, gone, signed_in, wrong = (Program(name, world.dataset, "admin") for name in "abcd")
    Token.objects.filter(user=revoked.user).delete()
    gone.user.is_active = False
    gone.user.save()
    signed_in.client = Client()
    signed_in.client.force_login(signed_in.user)
    wrong.client = Client(headers={"Authorization": f"Bearer {wrong.user.tokens.get().digest}"})
    for program in (revoked, gone, signed_in, wrong):
        for reply in try_all(program, world).values():
            assert refused(reply, 401)[0] == "Authorization"
            assert reply["WWW-Authenticate"] == "Bearer"


def test_a_token_opens_no_page_and_an_admins_cookie_adds_nothing_to_it(world):
    ann, admin = Program("ann", world.dataset), Program("admin", role="admin")
    assert admin.client.get("/")["Location"].startswith("/sign-in/")
    ann.client.force_login(admin.user)
    assert ann.get("/me") == {"name": "ann", "role": "annotator"}
    refused(ann.send("GET", "scores"), 403)


def test_a_token_follows_its_users_role_and_membership(lead):
    lead.get("rows")
    lead.user.role = "annotator"
    lead.user.save()
    refused(lead.send("GET", "rows"), 403)
    lead.dataset.members.clear()
    refused(lead.send("GET", "rows"), 404)


def test_an_annotator_finds_no_score_no_hint_and_nobody_elses_label(world):
    ann = Program("ann", world.dataset)
    replies = try_all(ann, world)
    assert {name for name, reply in replies.items() if reply.status_code != 403} == {
        name for name, who in NEEDS.items() if who == "any role"
    }
    assert {reply.status_code for reply in replies.values()} == {200, 204, 403}
    for name, reply in replies.items():
        assert not [secret for secret in SECRETS if secret in reply.text], name
        assert '"verdict":' not in reply.text.replace('"verdict":"unsure"', ""), name
    assert [label["assisted"] for label in replies["list_labels"].json()["items"]] == [False] * 4
    assert ann.get("labels", annotator="bob-the-other")["count"] == 0
    assert refused(ann.send("GET", "labels", rag_version="v1"), 403)[0] == "rag_version"


@pytest.mark.parametrize("role", ["lead", "admin"])
def test_a_lead_finds_all_that_was_hidden(world, role):
    program = Program("lead", world.dataset, role)
    if role == "admin":
        world.dataset.members.remove(program.user)
    replies = try_all(program, world)
    assert "no failed row" in refused(replies.pop("retry_run"))[1]
    for name in ("start_alignment", "estimate_alignment"):
        assert "too few labels" in refused(replies.pop(name))[1]
    assert "has changed since you read it" in refused(replies.pop("sign_decision"))[1]
    assert "no rows that have an oracle" in refused(replies.pop("use_alignment"))[1]
    assert {
        name: reply.status_code for name, reply in replies.items() if reply.status_code > 204
    } == {}
    found = "".join(reply.getvalue().decode() for reply in replies.values())
    assert [secret for secret in SECRETS if secret not in found] == []


def test_another_teams_dataset_does_not_exist(world):
    outsider = Program("outsider", Dataset.objects.create(name="other"), "lead")
    paths = {name: path for name, _, path in operations()}
    inside = [name for name in NEEDS if "{dataset_id}" in paths[name]]
    nowhere = refused(outsider.send("GET", "/datasets/999"), 404)
    assert {refused(reply, 404) for reply in try_all(outsider, world, inside).values()} == {nowhere}
    deeper = [name for name in inside if paths[name].count("{") > 1]
    through_own = try_all(outsider, world, deeper, dataset_id=outsider.dataset.pk)
    assert {refused(reply, 404)[0] for reply in through_own.values()} == set(world.ids) - {
        "dataset_id"
    }
    assert [dataset["name"] for dataset in outsider.items("/datasets")] == ["other"]
    assert outsider.items("scores", run=world.ids["run_id"]) == []
    assert outsider.items("labels", row_id=world.ids["row_id"]) == []


def test_an_annotator_cannot_reach_a_row_that_was_not_handed_to_them(world):
    only = ["get_sheet", "submit_labels", "suggest_evidence", "skip_row", "flag_row"]
    replies = try_all(Program("ann", world.dataset), world, only)
    assert {refused(reply, 404)[0] for reply in replies.values()} == {"row_id"}


def test_an_annotator_is_not_shown_the_rows_that_their_labels_were_carried_to(db):
    ann = Program("ann", dataset_of(row(rag_version="v1"), row(rag_version="v2")))
    row_id = ann.label()["row_id"]
    assert Label.objects.filter(user=ann.user).count() == 8
    assert [label["row_id"] for label in ann.items("labels")] == [row_id] * 4


def test_an_imported_namesake_is_somebody_else(db):
    assert Program("a1", dataset_of(labelled())).items("labels") == []


@pytest.mark.parametrize("needs", ["lead", "lead, who then has seen scores"])
def test_just_the_operations_that_show_scores_end_a_leads_blindness(world, needs):
    reader = Program("reader", world.dataset, "lead")
    sheet = reader.take()
    for name in OPERATIONS[needs].split():
        with transaction.atomic():
            try_all(reader, world, [name])
            reader.label(sheet=sheet)
            blind = {label["blind"] for label in reader.items("labels", annotator="reader")}
            assert blind == {needs == "lead"}, name
            transaction.set_rollback(True)


def test_a_lead_stays_blind_to_the_rows_that_no_reply_listed(db):
    external = [{"name": "x", "metric": "faithfulness", "value": 0.5}]
    dataset = dataset_of(*(row(key, external_scores=external) for key in ("q1", "q2")))
    lead = Program("lead", dataset, "lead")
    assert [score["row_key"] for score in lead.items("scores", limit=1)] == ["q1"]
    assert "rows" not in lead.get("report", rows=False)["pins"][0]
    checked(lead.send("GET", "rows"), 200)
    assert lead.send("GET", "export", format="ragas").getvalue()
    lead.label(), lead.label()
    blind = {key: {label.blind for label in ledger(dataset, key).history} for key in ("q1", "q2")}
    assert blind == {"q1": {False}, "q2": {True}}
