"""Every route, tried by everyone. A new route fails here until it has an entry."""

import json

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from evalapp.comparison.models import Rerun
from evalapp.judging.models import Score
from evalapp.judging.runs.drafting import save_prompt, start_drafting
from evalapp.judging.runs.worker import look_for_work
from evalapp.own_questions.changing import add_question
from labeling.accounts.models import User
from labeling.accounts.people import make_link
from labeling.annotation.models import Label, Turn
from labeling.datasets.models import Dataset
from tests.aligning.scene import finished_alignment
from tests.cast import FOUR, Person, configure, dataset_of, filled, labelled, ledger, row
from tests.judge import completion
from tests.signing.signed import signed_by_hand

OTLP = "export_traces export_logs export_langfuse_traces"  # These take a token alone.
ROUTES = {
    "anyone": "healthz sign_in sign_in_link invitation_link sign_on sign_on_callback " + OTLP,
    "signed in": "home sign_out password tokens revoke_token sign_on_connect",
    "member": """dataset_home practice
        label label_back label_row submit draft suggest skip flag my_labels
        guidelines offer_kinds""",
    "any lead": "upload upload_page rejects question_sets question_set question_sheet",
    "lead": """rows act row revise decide contradictions disputes agreement settings team
        remove_member new_link runs run stop_run resume_run job score retry_score drafting compare
        compare_nth compare_row label_first export download estimate retry_run metrics prompts
        pins compare_review compare_slices compare_versions compare_report compare_decide
        compare_threshold compare_save compare_bad_answer compare_start_rerun compare_rerun
        compare_pin_setting compare_why compare_failures compare_figures compare_true_mean
        compare_aims decision_sign decision_signed decision_gate_file
        compare_kinds compare_kind_rows kind_names notes
        compare_pipeline compare_pins compare_hide compare_judge compare_pair
        compare_declines
        compare_snapshots compare_snapshot_diff compare_delete_snapshot
        compare_drift compare_controls compare_controls_progress compare_start_controls
        own_questions own_question retire_own_question restore_own_question
        align align_result align_use
        export_metric download_metric copy_prompts
        import_labels imports undo_import dataset_log archive
        production_traces production_sampling production_trend""",
    "admin": "judges judge people change_person audit_log",
}
IN, OUT, NO, NONE = "let in", "sent to sign in", "forbidden", "not found"
# For each role, whether they are in the dataset, and then what each line of ROUTES does to them.
ACCESS = {
    (None, False): (IN, OUT, OUT, OUT, OUT, OUT),
    ("removed", True): (IN, OUT, OUT, OUT, OUT, OUT),
    ("annotator", False): (IN, IN, NONE, NO, NONE, NO),
    ("annotator", True): (IN, IN, IN, NO, NO, NO),
    ("lead", False): (IN, IN, NONE, IN, NONE, NO),
    ("lead", True): (IN, IN, IN, IN, IN, NO),
    ("admin", False): (IN, IN, IN, IN, IN, IN),
}
# These name something of the visitor's own, and here it is not theirs.
OWNED = ("upload_page", "rejects", "question_set", "question_sheet", "revoke_token")
NEEDS = {name: who for who, names in ROUTES.items() for name in names.split()}
SECRETS = ["0.8137", "0.81", "judges-reason", "bobs-note", "bob-the-other", "drafted-by"]


def routes(patterns=None, arguments=()):
    for route in get_resolver().url_patterns if patterns is None else patterns:
        if getattr(route, "namespace", None) == "api":
            continue  # tests/api/test_access.py does the same for these
        own = (*arguments, *route.pattern.converters)
        yield from (
            routes(route.url_patterns, own)
            if isinstance(route, URLResolver)
            else [(route.name, own)]
        )


@pytest.fixture
def world(score, judge, endpoint):
    """One row with a score, a judge's verdicts, a model's draft and another person's labels."""
    external = [{"name": "x", "metric": "faithfulness", "value": 0.8137}]
    dataset = dataset_of(row(external_scores=external), labels_per_row=2)
    bob = Person("bob-the-other", dataset)
    judge.name = "drafted-by"
    judge.save()
    prompt = save_prompt(dataset, "Draft.", "lead")
    start_drafting(prompt, judge, with_verdicts=True, limit=None, by=bob.user)
    look_for_work()
    sheet = bob.sheet()
    work = filled(sheet, support=FOUR) | {"note": "bobs-note"}
    work["answer"][0]["labels"]["support"]["note"] = "bobs-note"
    work["answer"][2]["labels"]["support"]["kinds"] = ["bobs-note"]
    bob.send(sheet, "submit", work)
    endpoint.behave = lambda _, reply, __: completion(
        json.dumps(reply).replace("Said so.", "judges-reason")
    )
    run = score(dataset, "ragas.faithfulness")
    Rerun.objects.create(run=run, old=run.pins.get(), author="lead")
    signature = signed_by_hand(dataset, run.pins.get())
    finished_alignment(run)
    values = {
        "dataset_id": dataset.pk,
        "row_id": sheet["row"],
        "run_id": run.pk,
        "job_id": run.jobs.get().pk,
        "score_id": Score.objects.last().pk,
        "user_id": bob.user.pk,
        "judge_id": judge.pk,
        "spec": "ragas.faithfulness",
        "pin": run.pins.get().short,
        "key": add_question(dataset, "tone", text="Is the tone polite?").key,
        "place": 1,
        "extension": "jsonl",
        "secret": "wrong",
        "import_id": dataset.imports.get().pk,
        "snapshot_id": signature.snapshot_id,
        "upload_id": 1,
        "set_id": 1,
        "token_id": 1,
        "signature_id": signature.pk,
    }
    urls = {name: reverse(name, args=[values[need] for need in needs]) for name, needs in routes()}
    urls["sign_out"] = urls.pop("sign_out")  # last
    return dataset, urls


def tries(client, url):
    replies = [client.get(url, follow=False), client.post(url)]
    return [reply for reply in replies if reply.status_code != 405]


def test_every_route_has_an_entry():
    assert sorted(name for name, _ in routes()) == sorted(NEEDS)


def met_with(reply):
    assert reply.status_code < 500
    if reply.get("Location", "").startswith("/sign-in/?"):
        return OUT
    is_for_traces = reply.wsgi_request.path.endswith(("/v1/traces", "/v1/logs"))
    return {403: IN if is_for_traces else NO, 404: NONE}.get(reply.status_code, IN)


@pytest.mark.parametrize(("role", "is_member"), ACCESS)
def test_every_route_for_every_role_and_membership(world, role, is_member):
    (dataset, urls), client = world, Client()
    if role:
        own = dataset if is_member else Dataset.objects.create(name="other")
        person = Person("visitor", own, "admin" if role == "removed" else role)
        Turn.objects.create(dataset=dataset, row=ledger(dataset).row, user=person.user)
        User.objects.filter(pk=person.user.pk).update(is_active=role != "removed")
        make_link(User.objects.get(username="bob-the-other"), "invitation", made_by=person.user)
        client = person.client
    expected = dict(zip(ROUTES, ACCESS[role, is_member], strict=True))
    for name, url in urls.items():
        wanted = NONE if name in OWNED and expected[NEEDS[name]] == IN else expected[NEEDS[name]]
        with transaction.atomic():  # so that no route changes what the next one finds
            assert {met_with(reply) for reply in tries(client, url)} == {wanted}, name
            transaction.set_rollback(True)


def test_a_script_is_told_that_it_is_signed_out(world):
    assert Client().post(world[1]["submit"], {}, "application/json").status_code == 401


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_no_route_takes_a_post_without_its_csrf_token(world, headers):
    dataset, urls = world
    (client := Client(enforce_csrf_checks=True)).force_login(Person("a", dataset, "admin").user)
    for name, url in urls.items():
        status = client.post(url, headers=headers).status_code
        assert status == (401 if name in OTLP.split() else 403), name


def test_no_post_changes_an_archived_dataset(world):
    dataset, urls = world
    lead = Person("lead", dataset, "lead")
    lead.post("archive/", action="archive")
    still = ("archive", "team", "remove_member", "new_link")
    for name, url in urls.items():
        if url.startswith("/d/") and name not in still:
            reply = lead.client.post(url)
            assert reply.status_code == 405 or "is archived" in reply.text, name
            assert reply.status_code in (400, 405), name


def test_an_annotator_finds_no_score_and_nobody_elses_label(world):
    dataset, urls = world
    ann = Person("ann", dataset)
    sheet = ann.sheet()
    assert all(
        not (claim["labels"] or claim["hint"] or claim["spared"])
        for claim in sheet["work"]["answer"]
    )
    seen = [ann.send(sheet, "draft", {"submits": 0})]
    seen.append(ann.send(sheet, "submit", filled(sheet, support=["unsure"] * 4)))
    seen += [reply for url in urls.values() for reply in tries(ann.client, url)]
    for reply in seen:
        assert not [secret for secret in SECRETS if secret in reply.text]
        assert '"verdict": "contradicted"' not in reply.text


def test_a_lead_opens_every_page_and_finds_all_that_was_hidden(world):
    dataset, urls = world
    lead = Person("lead", dataset, "lead")
    lead.sheet()
    found = "".join(lead.client.get(url, follow=True).getvalue().decode() for url in urls.values())
    assert [secret for secret in SECRETS if secret not in found] == []


def test_another_teams_ids_are_not_found_through_ones_own_dataset(world):
    dataset, urls = world
    other = Dataset.objects.create(name="other")
    outsider = Person("outsider", other, "lead")
    for name, url in urls.items():
        if (
            url.startswith("/d/")
            and any(map(str.isdigit, url.split("/", 3)[3]))
            and name != "compare_nth"
        ):
            through_own = url.replace(f"/d/{dataset.pk}/", f"/d/{other.pk}/")
            assert {reply.status_code for reply in tries(outsider.client, through_own)} == {404}, (
                name
            )


def test_an_annotator_cannot_open_a_row_that_was_not_handed_to_them(db):
    dataset = dataset_of(labelled())
    assert Person("ann", dataset).get(f"label/{ledger(dataset).row.pk}/").status_code == 404


@pytest.mark.parametrize("page", ["compare", "compare_review", "compare_row", "score", "download"])
def test_a_label_made_after_seeing_scores_is_not_blind(world, page):
    dataset, urls = world
    lead, other = (
        Person("lead", configure(dataset, labels_per_row=3), "lead"),
        Person("o", dataset, "lead"),
    )
    other.client.get(urls["compare"]), other.client.get(urls["compare_report"])  # no row is listed
    lead.client.get(urls[page], {"rows": "all"}, follow=True).getvalue()
    lead.label()
    other.label()
    assert set(Label.objects.filter(user=lead.user).values_list("blind", flat=True)) == {False}
    assert set(Label.objects.filter(user=other.user).values_list("blind", flat=True)) == {True}
