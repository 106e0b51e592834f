"""Rows and people for the tests."""

import json
import tempfile
from pathlib import Path

from django.test import Client

from evalapp.files.imports.importing import import_file
from evalapp.files.rows.row_file import RowFile
from evalapp.judging.runs import starting
from evalapp.judging.runs.selecting import select_rows
from labeling.accounts.people import add_user
from labeling.annotation.labels.ledger import load_one
from labeling.annotation.leading.actions import apply_settings
from labeling.annotation.practice.rows import end_practice
from labeling.datasets.models import Row

CHUNKS = [
    "Invoices are sent monthly.",
    "Every project has a daily limit. The project limit is 12 requests a day.",
    "Basis includes email support. Phone support comes with Pluss.",
]
CLAIMS = [
    "Every project has a daily limit.",
    "Basis includes email support.",
    "Unused requests roll over.",
    "The limit is 20 requests a day.",
]
FOUR = ["supported", "supported", "unsupported", "contradicted"]
EVIDENCE = {"chunk": 1, "text": "The project limit is 12 requests a day."}


def row(id="q1", **fields):
    given = {"question": f"What is the limit in {id}?", "contexts": CHUNKS}
    return {"id": id, **given, "answer": " ".join(CLAIMS), **fields}


def labelled(id="q1", by=None, **fields):
    """`by` maps each annotator to their verdicts on the four claims."""
    by = by or {"a1": FOUR}
    claims = [
        {"text": text, "labels": [{"annotator": name, "verdict": by[name][n]} for name in by]}
        for n, text in enumerate(CLAIMS)
    ]
    return row(id, claims=claims, **fields)


def start(dataset, judge, *specs, gold=False, fresh=False, **limits):
    planned = starting.plan(dataset, select_rows(dataset), judge, specs, gold=gold, fresh=fresh)
    return starting.start_run(planned, **limits)


def jsonl(rows):
    return "".join(json.dumps(record) + "\n" for record in rows)


def import_bytes(data, name="support", mapping=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        path.write_bytes(data)
        return import_file(RowFile(path, path.name, mapping or {}), name, **options)


def import_rows(rows, name="support", **options):
    return import_bytes(jsonl(rows).encode(), name, **options)


def dataset_of(*rows, name="support", **settings):
    return configure(import_rows(rows, name).dataset, **settings)


def configure(dataset, **settings):
    for name, value in settings.items():
        setattr(dataset, name, value)
    dataset.save()
    apply_settings(dataset)
    return dataset


def ledger(dataset, key="q1", **filters):
    return load_one(dataset, Row.objects.of(dataset).get(key=key, **filters).pk)


class Person:
    """Someone signed in, who uses a dataset's pages as the browser does."""

    def __init__(self, name, dataset, role="annotator"):
        self.user, self.dataset, self.client = add_user(name, role), dataset, Client()
        dataset.members.add(self.user)
        self.client.force_login(self.user)
        end_practice(dataset, self.user)

    def get(self, path, **query):
        return self.client.get(f"/d/{self.dataset.pk}/{path}", query)

    def post(self, path, **form):
        return self.client.post(f"/d/{self.dataset.pk}/{path}", form)

    def send(self, sheet, action, body):
        return self.client.post(f"{sheet['url']}{action}/", body, "application/json")

    def sheet(self, row_id=None):
        return self.get(f"label/{row_id}/" if row_id else "label/").context["start"]["sheet"]

    def label(self, verdicts=FOUR, sheet=None, **steps):
        """Submits the row in hand, and returns its sheet."""
        sheet = sheet or self.sheet()
        reply = self.send(sheet, "submit", filled(sheet, support=verdicts, **steps))
        assert reply.status_code == 200, reply.content
        return sheet


def filled(sheet, **verdicts_by_step):
    work = json.loads(json.dumps(sheet["work"]))
    for step in sheet["steps"]:
        verdicts = verdicts_by_step.get(step["name"]) or ()
        for subject, verdict in zip(work[step["list"]], verdicts, strict=False):
            evidence = EVIDENCE if verdict == "contradicted" else None
            if verdict:
                subject["labels"][step["name"]] = {"verdict": verdict, "evidence": evidence}
    return work
