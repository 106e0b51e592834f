"""Long work keeps to its own threads."""

import socket
import threading
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest
from django.urls import reverse

from evalapp.cli.admin import serving
from evalapp.lanes import lane_of


@pytest.mark.parametrize(
    ("method", "route", "arguments", "lane"),
    [
        ("GET", "home", [], "labelling"),
        ("GET", "healthz", [], "labelling"),
        ("GET", "label", [1], "labelling"),
        ("POST", "submit", [1, 2], "labelling"),
        ("POST", "draft", [1, 2], "labelling"),
        ("POST", "api:submit_labels", [1, 2], "labelling"),
        ("GET", "download", [1, "xlsx"], "exports"),
        ("GET", "api:export_dataset", [1], "exports"),
        ("GET", "compare_report", [1], "reports"),
        ("GET", "api:get_report", [1], "reports"),
        ("POST", "upload", [], "imports"),
        ("POST", "undo_import", [1, 2], "imports"),
        ("POST", "api:add_rows", [1], "imports"),
        ("POST", "export_traces", [], "traces"),
        ("GET", "export", [1], "other pages"),
        ("GET", "import_labels", [1], "other pages"),
        ("GET", "compare", [1], "comparison"),
    ],
)
def test_each_route_has_its_lane(method, route, arguments, lane):
    assert lane_of(method, reverse(route, args=arguments)).name == lane


def test_labelling_is_answered_while_long_work_of_every_kind_waits(monkeypatch):
    long_work = ["/d/1/export/dataset.xlsx", "/api/v1/datasets/1/report", "/d/1/compare/"]
    may_end = threading.Event()

    def application(environ, start_response):
        if environ["PATH_INFO"] in long_work:
            may_end.wait(60)
        start_response("200 OK", [("Content-Length", "0")])
        return []

    monkeypatch.setattr(serving, "get_wsgi_application", lambda: application)
    server = serving._listen(serving.LOOPBACK, 0)
    address = (serving.LOOPBACK, int(server.effective_port))
    threading.Thread(target=server.run, daemon=True).start()

    with ExitStack() as stack:
        stack.callback(server.trigger.pull_trigger, server.close)
        stack.callback(server.task_dispatcher.shutdown)
        stack.callback(may_end.set)

        def ask(path):
            stack.callback((connection := HTTPConnection(*address, timeout=30)).close)
            connection.request("GET", path)
            return connection

        waiting = [ask(path) for path in long_work * 20]
        assert [ask(path).getresponse().status for path in ("/healthz", "/d/1/label/")] == [200] * 2
        may_end.set()
        assert {connection.getresponse().status for connection in waiting} == {200}
        with socket.create_connection(address, timeout=30) as garbled:
            garbled.sendall(b"no request at all\r\n\r\n")
            assert b" 400 " in garbled.recv(100)
