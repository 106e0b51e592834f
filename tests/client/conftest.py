"""The client talks to the real application: through WSGI, or to a thread on loopback."""

import time
from types import SimpleNamespace

import httpx
import pytest
from django.core.wsgi import get_wsgi_application
from django.db import connection

from evalapp.files.jobs.working import make_exports, make_reports
from evalapp.judging.runs.worker import look_for_work
from evalapp_client import Client
from labeling.accounts.people import add_user
from labeling.accounts.tokens import add_token


class Wire(httpx.WSGITransport):
    """`meddle(request, send)` stands between the client and the application."""

    def __init__(self):
        super().__init__(get_wsgi_application())
        self.requests = []
        self.meddle = lambda request, send: send(request)

    def handle_request(self, request):
        self.requests.append(request)
        return self.meddle(request, super().handle_request)

    def sent_to(self, ending):
        return [request for request in self.requests if request.url.path.endswith(ending)]


def work():
    look_for_work()
    make_reports()
    make_exports()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The client never sleeps. `meanwhile` runs instead, and by default does a worker's part."""
    clock = SimpleNamespace(monotonic=time.monotonic, slept=[], meanwhile=work)
    clock.sleep = lambda _: clock.meanwhile()
    monkeypatch.setattr("evalapp_client.waiting.time", clock)
    monkeypatch.setattr("evalapp_client.connection.time", SimpleNamespace(sleep=clock.slept.append))
    return clock


@pytest.fixture
def token(db):
    return add_token(add_user("lead", "lead"))


@pytest.fixture
def wire(db, monkeypatch):
    # It would close the connection that holds the test's transaction.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    return Wire()


@pytest.fixture
def evalapp(wire, token):
    return Client("http://localhost", token, transport=wire)


@pytest.fixture
def dataset(evalapp):
    return evalapp.dataset("support")


@pytest.fixture
def served(live_server, token, monkeypatch):
    """The server that all these tests share, in EVALAPP_URL and EVALAPP_TOKEN."""
    monkeypatch.setenv("EVALAPP_URL", live_server.url)
    monkeypatch.setenv("EVALAPP_TOKEN", token)
    return live_server
