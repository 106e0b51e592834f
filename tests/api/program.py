"""A program that holds a token."""

import json

from django.test import Client

from labeling.accounts.people import add_user
from labeling.accounts.tokens import add_token
from tests.cast import EVIDENCE, FOUR

ROOT = "/api/v1"


class Program:
    """A path with no slash in front is one of its dataset. Each call checks its status."""

    def __init__(self, name, dataset=None, role="annotator", user=None):
        self.user, self.dataset = user or add_user(name, role), dataset
        if dataset:
            dataset.members.add(self.user)
        self.token = add_token(self.user)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def send(self, method, path, body=None, **query):
        if not path.startswith("/"):
            path = f"/datasets/{self.dataset.pk}/{path}".rstrip("/")
        if body is None:
            body = b""
        data = body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(
            method, ROOT + path, data, "application/json", query_params=query
        )

    def get(self, path, **query):
        return checked(self.send("GET", path, **query), 200)

    def post(self, path, body=None, status=200):
        return checked(self.send("POST", path, body), status)

    def items(self, path, **query):
        return self.get(path, **query)["items"]

    def take(self):
        return self.post("queue/next")["sheet"]

    def label(self, verdicts=FOUR, sheet=None, source="human"):
        sheet = sheet or self.take()
        return self.post(f"queue/{sheet['row_id']}/labels", filled(sheet, verdicts, source))


def checked(reply, status):
    assert reply.status_code == status, reply.content
    return reply.json() if reply.content else None


def refused(reply, status=422):
    """The first field that it names, and what it says of it."""
    assert reply["Content-Type"] == "application/json"
    document = checked(reply, status)
    assert list(document) == ["errors"]
    assert all(list(fault) == ["field", "message"] for fault in document["errors"])
    return tuple(document["errors"][0].values())


def filled(sheet, verdicts=FOUR, source="human"):
    submission = json.loads(json.dumps(sheet["submission"]))
    for claim, verdict in zip(submission["answer"], verdicts, strict=False):
        evidence = EVIDENCE if verdict == "contradicted" else None
        claim["labels"]["support"] = {"verdict": verdict, "evidence": evidence}
    return submission | {"source": source}
