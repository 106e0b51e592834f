"""Confident AI's datasets on loopback, by the protocol in DeepEval's source."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

KEY = "confident_us_a-test-key"


class Confident(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.datasets = {}  # the goldens, by alias
        self.requests = []  # each as its method, path, query, key and body
        self.behave = lambda method, reply: reply  # It may give another status and document.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def store(self, alias, *goldens, finalized=True):
        stored = self.datasets.setdefault(alias, [])
        for golden in goldens:
            stored.append({"id": f"g{len(stored) + 1}", "finalized": finalized} | golden)

    def answer(self, method, path, query, key, body):
        self.requests.append((method, path, query, key, body))
        if key != KEY:
            return 401, {"success": False, "error": f"Invalid API key {key}"}
        alias, *rest = map(unquote, path.removeprefix("/v1/datasets/").split("/"))
        if method == "POST":
            self.store(alias, *body["goldens"], finalized=body["finalized"])
            return 200, {"success": True, "data": {"id": "d1"}, "link": f"{self.url}/look"}
        if alias not in self.datasets:
            return 404, {"success": False, "error": "Dataset not found"}
        stored = self.datasets[alias]
        if method == "PUT":
            stored[[golden["id"] for golden in stored].index(rest[1])] = body | {"id": rest[1]}
            return 200, {"success": True}
        chosen = [one for one in stored if one["finalized"] == (query["finalized"] == "true")]
        kind = "conversationalGoldens" if any("scenario" in one for one in stored) else "goldens"
        return 200, {"success": True, "data": {"id": "d1", kind: chosen}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        query, key = dict(parse_qsl(url.query)), self.headers["CONFIDENT-API-KEY"]
        reply = self.server.answer(self.command, url.path, query, key, body)
        status, document = self.server.behave(self.command, reply)
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
