"""Every operation of `leading.CALLS`: as documented, twice, and by those who may not.

They are fuzzed only in a long search, such as FUZZ_EXAMPLES=500, since that takes minutes.
"""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import jsonschema_rs
import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from schemathesis import GenerationMode

from evalapp.api.urls import api
from evalapp.comparison.disagreements.deciding import differences_of
from evalapp.comparison.models import Rerun
from evalapp.files.archiving import archive
from evalapp.files.jobs.working import make_exports
from evalapp.files.models import Passage, Question, QuestionSet
from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.models import JudgeTest, Score, Worker
from evalapp.judging.pins.judge_form import add_judge
from evalapp.judging.pins.prompts import save_prompts
from labeling.annotation.models import Exposure
from labeling.datasets.models import Dataset
from labeling.oracle.steps import Part
from tests.api import test_reference
from tests.api.leading import CALLS
from tests.api.program import Program, refused
from tests.api.test_access import operations
from tests.cast import FOUR, dataset_of, labelled, ledger, row

SPEC = "deepeval.faithfulness"
# Each of these is logged every time, as it is on its page. A test and a link are also made anew.
LOGGED_EVERY_TIME = {
    "get_job_result",
    "revise_claims",
    "change_sampling",
    "invite_member",
}
# A text that is too long for these makes the body too large. They refuse that with 413, which
# schemathesis does not count as a refusal.
TAKE_LONG_TEXTS = {
    "act_on_rows",
    "decide_item",
    "review_difference",
    "review_question",
    "revise_claims",
    "save_prompts",
    "start_question_set",
}
documented_operations = test_reference.operations


@pytest.fixture
def scene(score, judge, endpoint):
    """A labelled row, a disputed one and an open one, and one of everything else."""
    disputed = labelled("q2", {"a1": FOUR, "a2": ["unsupported"] * 4}, contexts=["Nothing."])
    dataset = dataset_of(labelled(), disputed, row("q3"))
    lead = Program("lead", dataset, "lead")
    run = score(dataset, SPEC)
    pin, first = run.pins.get(), ledger(dataset)
    Rerun.objects.create(run=run, old=pin, author="lead")
    add_judge(name="second", base_url=endpoint.url, model="second")
    other = Dataset.objects.create(name="other")
    other.members.add(lead.user)
    save_prompts(other, METRICS[SPEC], {"generate_claims": "Split {{ actual_output }}"}, "lead")
    question_set = QuestionSet.objects.create(owner=lead.user, name="Help", judge=judge)
    passage = Passage.objects.create(question_set=question_set, wanted=1, text="It is 12.")
    job = lead.post("jobs/export", {"format": "csv"}, 202)
    make_exports()
    Worker.objects.create(name="elsewhere", seen=timezone.now())  # A test then waits for it.
    ids = {
        "dataset_id": dataset.pk,
        "other_dataset": other.pk,
        "row_id": first.row.pk,
        "claim": first.current_claims(Part.ANSWER)[0].pk,
        "difference": differences_of(dataset, first.row.pk, None)[0].key,
        "import_id": dataset.imports.get().pk,
        "job_id": job["id"],
        "run_id": run.pk,
        "score_id": Score.objects.last().pk,
        "pin": pin.short,
        "spec": SPEC,
        "user_id": lead.post("members", {"name": "invited"}, 201)["id"],
        "judge_id": judge.pk,
        "test_id": JudgeTest.objects.create(settings={}).pk,
        "set_id": question_set.pk,
        "question_id": Question.objects.create(passage=passage, text="How many?").pk,
        "url": endpoint.url,
    }
    programs = {"lead": lead, "admin": Program("admin", role="admin")}
    return SimpleNamespace(dataset=dataset, ids=ids, programs=programs)


def route_of(name):
    return next((method, path) for other, method, path in operations() if other == name)


def send(program, name, ids):
    method, path = route_of(name)
    body = CALLS[name].body
    query = {"allow_outdated": True} if name == "get_job_result" else {}
    return program.send(method, path.format(**ids), body(ids) if callable(body) else body, **query)


@contextmanager
def taken_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def count_records(name):
    ignored = {"audit_entry"} if name in LOGGED_EVERY_TIME else set()
    tables = sorted({model._meta.db_table for model in apps.get_models()} - ignored)
    with connection.cursor() as cursor:
        cursor.execute("SELECT " + ", ".join(f"(SELECT COUNT(*) FROM {one})" for one in tables))
        return dict(zip(tables, cursor.fetchone(), strict=True))


def assert_documented(reply, name, document):
    method, path = route_of(name)
    responses = document["paths"][f"/api/v1{path}"][method.lower()]["responses"]
    documented = responses[str(reply.status_code)]
    if not reply.streaming and reply.content:
        shape = documented["content"]["application/json"]["schema"]
        jsonschema_rs.validate(shape | {"components": document["components"]}, reply.json())
        assert "sk-never-shown" not in reply.text


def test_each_works_as_documented_and_a_second_time_adds_nothing(scene, request):
    document = json.loads(json.dumps(api.get_openapi_schema()))
    for name, call in CALLS.items():
        program = scene.programs[call.role]
        with taken_back():
            reply = send(program, name, scene.ids)
            assert reply.status_code == call.status, (name, reply.getvalue())
            assert_documented(reply, name, document)
            assert Exposure.objects.exists() == call.shows_scores, name
            if name != "start_judge_test":  # Whoever tests again wants a new answer.
                before = count_records(name)
                assert send(program, name, scene.ids).status_code == (call.again or call.status)
                assert count_records(name) == before, name
    if test_reference.EXAMPLES > test_reference.FEW_EXAMPLES:
        fuzz_the_bodies(scene, request.getfixturevalue("documented_operations"))


def test_each_refuses_whom_its_page_refuses_and_a_misspelt_key(scene):
    nobody = Program("nobody", scene.dataset, "admin")
    nobody.client = Client()
    nobody.client.force_login(nobody.user)
    lower_role = {"lead": Program("ann", scene.dataset), "admin": scene.programs["lead"]}
    outsider = Program("outsider", Dataset.objects.create(name="theirs"), "lead")
    through_own = scene.ids | {"dataset_id": outsider.dataset.pk}
    for name, call in CALLS.items():
        method, path = route_of(name)
        refused(send(nobody, name, scene.ids), 401)
        refused(send(lower_role[call.role], name, scene.ids), 403)
        if call.body is not None:
            misspelt = {"misspelt": 1}
            reply = scene.programs[call.role].send(method, path.format(**scene.ids), misspelt)
            assert reply.status_code == 422 and '"misspelt"' in reply.text, name
        if "{dataset_id}" in path or "{set_id}" in path:
            refused(send(outsider, name, scene.ids), 404)
        if "{dataset_id}" in path and path.count("{") > 1 and "{spec}" not in path:
            assert refused(send(outsider, name, through_own), 404)[0] != "dataset_id", name
    assert refused(send(outsider, "take_prompts", through_own))[0] == "version"

    archive(scene.dataset)
    for name, call in CALLS.items():
        method, path = route_of(name)
        if method != "GET" and "{dataset_id}" in path:
            with taken_back():
                reply = send(scene.programs["lead"], name, scene.ids)
                if call.even_archived:
                    assert reply.status_code == call.status, name
                else:
                    assert "is archived" in refused(reply)[1], name


def fuzz_the_bodies(scene, documented_operations):
    """The routes of judges are left out, since a made-up address must never be stored or asked."""
    for name, call in CALLS.items():
        if call.body is not None and "judge" not in name:
            for mode in GenerationMode:
                with taken_back():
                    program = scene.programs[call.role]
                    operation, is_strict = documented_operations[name], name not in TAKE_LONG_TEXTS
                    test_reference.fuzz(operation, mode, program, scene.ids, is_strict)
