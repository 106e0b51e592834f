"""A stand-in for Phoenix. test_real.py puts the real one through the same `round_trip`."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from labeling.annotation.labelling.queue import assign
from labeling.annotation.leading.actions import exclude
from labeling.datasets.models import Dataset, Row
from tests.cast import CLAIMS, FOUR, Person, configure
from tests.judge import completion
from tests.production.spans import Application, rag, span, wait

KEY = "a-key-of-32-characters-or-more-0123456789"
RESULT = ("label", "score")


def as_phoenix_gives(sent):
    attributes = {pair["key"]: pair["value"]["stringValue"] for pair in sent["attributes"]}
    metadata = json.loads(attributes.pop("metadata", "{}"))
    start, end = (int(sent[f"{side}TimeUnixNano"]) / 1e9 for side in ("start", "end"))
    return {
        "name": sent["name"],
        "context": {"trace_id": sent["traceId"].lower(), "span_id": sent["spanId"]},
        "span_kind": attributes.pop("openinference.span.kind", "UNKNOWN"),
        "parent_id": sent["parentSpanId"] or None,
        "start_time": datetime.fromtimestamp(start, UTC).isoformat(),
        "end_time": datetime.fromtimestamp(end, UTC).isoformat(),
        "status_code": "ERROR" if sent["status"]["code"] else "UNSET",
        "attributes": attributes | {f"metadata.{key}": value for key, value in metadata.items()},
    }


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.projects, self.stored, self.fails_with = {}, {}, None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def receive(self, project, spans):
        self.projects.setdefault(project, []).extend(map(as_phoenix_gives, spans))

    def annotations(self, project, span_id):
        return [item for item in self.stored.values() if item["span_id"] == span_id]

    def list_spans(self, project, limit, cursor=0, start_time=""):
        if project not in self.projects:
            return 404, f"Project with name {project} not found"
        spans = [span for span in self.projects[project][::-1] if span["start_time"] >= start_time]
        end = int(cursor) + int(limit)
        following = str(end) if end < len(spans) else None
        return 200, {"data": spans[int(cursor) : end], "next_cursor": following}

    def annotate(self, data):
        known = {span["context"]["span_id"] for spans in self.projects.values() for span in spans}
        if missing := {item["span_id"] for item in data} - known:
            return 404, f"Spans with IDs {', '.join(missing)} do not exist."
        self.stored |= {(item["span_id"], item["name"], item["identifier"]): item for item in data}
        return 200, {"data": [{"id": "1"} for _ in data]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        project = unquote(url.path.removeprefix("/v1/projects/").removesuffix("/spans"))
        self.answer(lambda: self.server.list_spans(project, **dict(parse_qsl(url.query))))

    def do_POST(self):
        assert self.path == "/v1/span_annotations?sync=true"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(lambda: self.server.annotate(**body))

    def answer(self, work):
        is_let_in = self.headers["Authorization"] == f"Bearer {KEY}"
        status, reply = self.server.fails_with or (work() if is_let_in else (401, "Invalid token"))
        self.send_response(status)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


def round_trip(phoenix, command, score, endpoint, monkeypatch):
    def pull(*more, project="my shop", code=0):
        return command("phoenix", "pull", project, "--url", phoenix.url, *more, code=code)

    def push():
        return command("phoenix", "push", "my shop", "--url", phoenix.url, "--json")

    def on(trace):
        found = phoenix.annotations("my shop", f"{10 * trace + 1:016x}")
        return sorted(
            (item["name"].split(" (")[0], item["annotator_kind"], *map(item["result"].get, RESULT))
            for item in found
        )

    monkeypatch.setattr("evalapp.production.phoenix.client.SPANS_PER_PAGE", 2)
    asked = {"question": "Is ann@example.com limited?", "answer": " ".join(CLAIMS)}
    described = {"metadata": {"rag_version": "v3", "topic": "limits"}}
    twins = rag(1, **asked, **described) + rag(2, **asked, **described)
    phoenix.receive("my shop", [*twins, *rag(3, answer="Garbled."), span(41, "", trace=4)])

    monkeypatch.delenv("PHOENIX_API_KEY", raising=False)
    assert "401 Unauthorized. Put a key" in pull(code=2)
    monkeypatch.setenv("PHOENIX_API_KEY", KEY)
    assert "no Phoenix project 'other'" in pull(project="other", code=2)
    assert "0 made a row, 0 share one, 0 made none" in pull("--since", "2026-01-01T12:00:02")
    assert "2 made a row, 1 share one, 1 made none, 0 unchanged" in pull("--since", "2026-01-01")
    assert "0 made a row, 0 share one, 0 made none, 4 unchanged" in pull()
    dataset = Dataset.objects.get()
    row = Row.objects.get(rag_version="v3")
    assert (row.question[:10], row.tags) == ("Is [EMAIL_", {"topic": "limits"})

    lead = Person("lead", dataset, "lead")
    Application("admin", "admin").send(rag(5, "Not in Phoenix?"), {"service.name": "my shop"})
    wait()
    endpoint.behave = lambda _, reply, request: completion(
        "No JSON." if "Garbled." in json.dumps(request) else reply
    )
    score(dataset, "ragas.faithfulness")
    assign(dataset, [row.pk], lead.user)
    lead.label(FOUR)
    assert push() == push() == {"annotations": 5, "traces": 3, "not_in_phoenix": 1}
    scored = ("ragas.faithfulness", "LLM", "scored", 0.5)
    assert on(1) == on(2) == [("oracle: faithfulness", "HUMAN", "human oracle", 0.5), scored]
    assert on(3) == [("ragas.faithfulness", "LLM", "invalid_json", None)]

    configure(dataset, model_labelled=True)
    push()
    assert on(1) == [("oracle: faithfulness", "LLM", "model-labelled oracle", 0.5), scored]
    exclude(dataset, lead.user, [row.pk], "Flawed.")
    push()
    assert [annotation[2:] for annotation in on(1)] == [("excluded", None)] * 2
