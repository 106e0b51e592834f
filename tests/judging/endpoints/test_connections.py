"""Deadlines, sizes and proxies: the way to a judge, below what it says."""

import socketserver
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection

from evalapp.judging.endpoints import posting, sending
from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.models import Score
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.runs import jobs
from evalapp.judging.runs.worker import look_for_work, tick
from tests.cast import dataset_of, row, start
from tests.installation import until
from tests.judge import MockJudge, completion

RAGAS = "ragas.faithfulness"
GOOD = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
ELSEWHERE = "http://judge.invalid/v1"  # only ever named to a proxy on loopback


class Trickle(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            for opening in self.server.openings:
                while not self.request.recv(65536).endswith(b"}"):
                    pass
                self.request.sendall(opening)
            for _ in range(500):
                self.request.sendall(b"x")
                time.sleep(0.02)
            self.server.ran_out = True


@pytest.mark.parametrize(
    "openings",
    [
        [b"HTTP/1.1 200 OK\r\nSlow: "],
        [b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n"],
        [b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"],
        [GOOD, b"HTTP/1.1 200 OK\r\nSlow: "],
    ],
    ids=["headers", "body", "body of no length", "headers on a kept connection"],
)
def test_the_deadline_covers_a_reply_that_trickles(openings):
    with socketserver.TCPServer(("127.0.0.1", 0), Trickle) as server:
        server.openings, server.ran_out = openings, False
        threading.Thread(target=server.handle_request, daemon=True).start()
        slow = Endpoint(f"http://127.0.0.1:{server.server_address[1]}", "m", timeout=0.4)
        exchanges = [next(sending.attempts(slow, "/chat/completions", {})) for _ in openings]
    assert (exchanges[-1]["error"], server.ran_out) == ("No reply within 0.4 s.", False)


def test_a_cancelled_run_does_not_try_again(transactional_db, judge, endpoint):
    run, is_cancelled = start(dataset_of(row("q1"), row("q2")), judge, RAGAS), threading.Event()
    endpoint.behave = lambda *_: is_cancelled.wait(30) and (504, "No reply from upstream")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (look_for_work(), connection.close()))
        until(lambda: endpoint.requests)
        jobs.cancel(run, "Stopped.")
        tick("worker")
        is_cancelled.set()
    run.refresh_from_db()
    assert (run.state, len(endpoint.requests), Score.objects.get().outcome) == (
        "stopped",
        1,
        "timeout",
    )


def test_an_oversized_reply_is_named_and_not_fetched_again(db, score, endpoint):
    endpoint.always(completion("x" * 17 * 2**20))
    score(dataset_of(row()), RAGAS)
    assert Score.objects.get().transcript.error == "The reply is too large: over 16 MB."
    assert len(endpoint.requests) == 1


@pytest.fixture
def proxy(monkeypatch):
    """It answers as a judge would, in the place of whichever host it is asked for."""
    monkeypatch.setattr(posting, "_idle", {True: [], False: []})
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with MockJudge() as server:
        monkeypatch.setenv("HTTP_PROXY", server.root)
        yield server
        server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_loopback_judge_is_asked_directly(db, score, endpoint, proxy, host):
    judge = change_judge("mock", base_url=f"http://{host}:{endpoint.server_port}/v1")
    score(dataset_of(row()), RAGAS, judge=judge)
    assert (proxy.paths, Score.objects.get().value) == ([], 0.5)


def test_another_judge_is_asked_through_the_proxy(db, score, proxy):
    score(dataset_of(row()), RAGAS, judge=change_judge("mock", base_url=ELSEWHERE))
    assert proxy.paths == [f"{ELSEWHERE}/chat/completions"] * 3


@pytest.mark.parametrize(
    ("scheme", "cause"), [("socks5", "socksio"), ("socks4", "must start with")]
)
def test_a_proxy_that_cannot_be_used_pauses_the_run(db, score, proxy, monkeypatch, scheme, cause):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("HTTP_PROXY", f"{scheme}://me:secret@127.0.0.1:{proxy.server_port}")
    run = score(dataset_of(row()), RAGAS, judge=change_judge("mock", base_url=ELSEWHERE))
    assert (run.state, cause in run.reason, Score.objects.count()) == ("paused", True, 0)
    assert "secret" not in f"{run.reason} {run.checks}"
