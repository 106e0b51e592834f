import json

import pytest
from django.db import connection
from django.test import Client

from labeling.datasets.models import Row
from tests.api.program import ROOT, Program, refused
from tests.cast import row

HUGE = "9" * 30


def body(**fields):
    return json.dumps({"rows": [row(**fields)]}).encode()


BODIES = {
    "cut short": (b'{"rows": [', 400, "body", "line 1, column 11"),
    "one row a line": (body() + b"\n" + body(), 400, "body", "line 2, column 1"),
    "not UTF-8": (b'{"rows": "\xe9"}', 400, "body", "byte 10"),
    "a key twice": (b'{"rows": [], "rows": [1]}', 400, "body", "`rows` is given twice"),
    "deep": (b"[" * 200 + b"]" * 200, 400, "body", "100 deep"),
    "very deep": (b"[" * 200_000, 400, "body", "100 deep"),
    "endless digits": (b"9" * 5000, 400, "body", "digits"),
    "none": (b"", 422, "body", "required"),
    "a list": (b"[]", 422, "body", "dictionary"),
    "no rows": (b'{"rows": []}', 422, "rows", "at least 1"),
    "too many rows": (b'{"rows": [%b{}]}' % (b"{}," * 10_000), 422, "rows", "at most 10000"),
    "NUL": (body(answer="a\0"), 422, "rows[0].answer", "U+0000"),
    "half a pair": (body(contexts=["", "\ud83d"]), 422, "rows[0].contexts[1]", "U+D83D"),
    "half a pair in a key": (body(tags={"\ud83d": ""}), 422, "rows[0].tags.\ufffd", "U+D83D"),
    "huge": (body(reference_version=int(HUGE)), 422, "rows[0].reference_version", "too large"),
    "infinite": (body(oracles=float("inf")), 422, "rows[0].oracles", "finite"),
    "a flood of faults": (body(row_labels=[{}] * 50_001), 422, "body", "100,002 faults"),
    "a flood of values": (b"[%b0]" % (b"0," * 2_000_000), 413, "body", "2,000,000"),
    "oversize": (b" " * (20 * 2**20 + 1), 413, "body", "20 MB"),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_bad_body_is_refused_in_words(lead, name):
    sent, status, field, words = BODIES[name]
    named, why = refused(lead.send("POST", "rows", sent), status)
    assert (named, words in why) == (field, True), why
    assert not Row.objects.exists()


def test_a_bad_parameter_is_named(lead):
    lead.post("rows", body(rag_version="v1"))
    faults = {
        "rows": {"limit": 501, "after": HUGE, "q": "\0", "state": "lost", "ragversion": "v1"},
        "labels": {"row_id": HUGE, "step": "x", "rag_version": "v9", "limit": [1, 2]},
        "scores": {"pin": "abc", "outcome": "fine", "run": -1, "rag_version": "v9"},
        "report": {"threshold": "nan", "slice": "tag:a=b", "rag_version": "v9", "before": "v9"},
        "export": {"format": "pdf"},
        "settings": {"anything": ""},
    }
    for path, given in faults.items():
        for field, value in given.items():
            assert refused(lead.send("GET", path, **{field: value}))[0] == field, path
    assert refused(lead.send("GET", "export", format="jsonl", no_names=True))[0] == "no_names"
    assert refused(lead.send("GET", "report", before="v1", after="v1"))[0] == "after"


def test_a_bad_setting_is_named(lead):
    before = lead.get("settings")
    for field, value in {"labels_per_row": 0, "extra_steps": ["support"], "name": "x"}.items():
        assert refused(lead.send("PATCH", "settings", {"assisted": True, field: value}))[0] == field
    assert lead.get("settings") == before


def test_an_id_too_long_for_the_database_is_named(lead):
    assert refused(lead.send("GET", f"/datasets/{HUGE}"), 404)[0] == "dataset_id"
    fields = {"rows": "row_id", "queue": "row_id", "runs": "run_id", "scores": "score_id"}
    for path, field in fields.items():
        assert refused(lead.send("GET", f"{path}/{HUGE}"))[0] == field


def test_what_django_would_answer_with_a_page_has_the_same_shape(lead):
    for path in ("/api/v1/nothing", "/api/v1/datasets/", "/api/v1/datasets/x", "/api/v2/me"):
        assert "no such route" in refused(Client().get(path), 404)[1]
    reply = lead.send("DELETE", "rows")
    assert refused(reply, 405) and sorted(reply["Allow"].split(", ")) == ["GET", "POST"]
    assert refused(lead.client.get(f"{ROOT}/me", headers={"Host": "other.invalid"}), 400)
    assert refused(lead.client.get(f"{ROOT}/me?" + "a&" * 2000), 400)
    assert "<html" in Client().get("/nothing").text


@pytest.mark.embedded_only  # PostgreSQL does not take a lost table for an outage
def test_a_failure_of_the_server_has_that_shape_too_and_tells_nothing(world):
    lead = Program("lead", world.dataset, "lead")
    lead.client.raise_request_exception = False
    world.dataset.runs.update(state="corrupt")
    assert refused(lead.send("GET", "runs"), 500) == (None, "The server failed. Its log says why.")
    with connection.cursor() as cursor:  # the test's transaction puts it back
        cursor.execute("ALTER TABLE judging_run RENAME TO lost")
    reply = lead.send("GET", "runs")
    assert "judging_run" not in refused(reply, 503)[1] and reply["Retry-After"] == "5"
