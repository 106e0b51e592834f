"""Real failures that quote something private, and what the log makes of them."""

import ast
import io
import logging
import subprocess
import sys
import threading
from http.client import HTTPConnection
from pathlib import Path

import pytest
import waitress
from celery import Celery
from django.db import DatabaseError
from django.test import Client
from django.urls import reverse
from pydantic import TypeAdapter

from evalapp.files.uploads import loading
from evalapp.logs import SafeFormatter, cause
from evalapp.work import chores
from labeling import sql
from tests.cast import Person, dataset_of, row
from tests.files.uploads.test_uploads import MANY, upload

PRIVATE = "private-words"
CHECKOUT = Path(__file__).parents[2]


def fail(*_, **__):
    try:
        TypeAdapter(int).validate_python(PRIVATE)
    except ValueError as error:
        raise RuntimeError(PRIVATE) from error


@pytest.fixture
def log(monkeypatch):
    """What the product's own handler writes."""
    handler = next(
        handler for handler in logging.root.handlers if isinstance(handler.formatter, SafeFormatter)
    )
    monkeypatch.setattr(handler, "stream", written := io.StringIO())
    yield written.getvalue
    assert PRIVATE not in written.getvalue()


def test_a_failed_page_gives_the_types_and_places_but_not_the_link(db, log, monkeypatch):
    monkeypatch.setattr("labeling.accounts.views.find_link", fail)
    Client(raise_request_exception=False).get(reverse("sign_in_link", args=[PRIVATE]))
    Client(enforce_csrf_checks=True).post(reverse("invitation_link", args=[PRIVATE]))
    assert "Internal Server Error: /sign-in/link/…/" in log()
    assert "/sign-in/invitation/…/" in log()
    assert all(words in log() for words in ("ValidationError", "RuntimeError", ", in fail"))


def test_a_failed_import(db, log, monkeypatch):
    monkeypatch.setattr(loading, "import_file", fail)
    monkeypatch.setattr(loading, "LARGE", 0)
    upload(Person("lead", dataset_of(row()), "lead").client, MANY, "now")
    loading.load_uploads()
    assert "An import failed." in log()


def test_a_failed_chore(log):
    done = threading.Event()

    def chore():
        done.set()
        fail()

    chores.repeat(chore, 0, until=done).join()
    assert "chore failed: RuntimeError" in log()


def test_a_failed_celery_task(log):
    Celery(set_as_current=False, fixups=[]).task(fail, shared=False).apply()
    assert all(words in log() for words in ("celery.app.trace", "RuntimeError", ", in fail"))


def test_a_failure_under_waitress(log):
    server = waitress.create_server(fail, host="127.0.0.1", port=0, threads=1)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    client = HTTPConnection("127.0.0.1", server.effective_port)
    client.request("GET", reverse("sign_in_link", args=[PRIVATE]))
    assert client.getresponse().status == 500
    client.close()
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(server.close)
    thread.join()
    assert "Exception while serving /sign-in/link/…/" in log()


@pytest.mark.parametrize(
    ("kind", "statement", "told"),
    [
        ("postgresql", "INSERT INTO t VALUES (%s)", "IntegrityError: UniqueViolation"),
        ("postgresql", "SELECT CAST(%s AS integer)", "DataError: InvalidTextRepresentation"),
        ("sqlite", "INSERT INTO t VALUES (%s)", "IntegrityError: UNIQUE constraint failed: t.a"),
        ("sqlite", "SELECT CAST(%s || x'ff' AS text)", "OperationalError"),
    ],
)
def test_a_databases_error_is_told_without_its_values(kind, statement, told, databases):
    databases.empty(kind)
    sql.run("CREATE TABLE t (a text UNIQUE)")
    sql.run("INSERT INTO t VALUES (%s)", PRIVATE)
    with pytest.raises(DatabaseError) as failure:
        sql.run(statement, PRIVATE)
    assert cause(failure.value) == told


def test_other_libraries_and_addresses(log):
    logging.getLogger("asyncio").error(f"Task exception was never retrieved: {PRIVATE}")
    logging.getLogger("kombu").error("Cannot reach %s.", f"redis://:{PRIVATE}@a@redis/0")
    assert f"asyncio: A message from {__file__}:" in log()
    assert "Cannot reach redis://:…@redis/0." in log()


def test_what_nothing_catches_and_the_switch_for_details(install):
    program = """if True:
        import sys, threading, warnings, django, evalapp.logs
        evalapp.logs.log_uncaught_errors(); django.setup()
        warnings.warn(sys.argv[1])
        thread = threading.Thread(target=int, args=sys.argv[1:]); thread.start(); thread.join()
        {}[sys.argv[1]]"""
    for details, count in (("", 0), ("1", 3)):
        given = {"DJANGO_SETTINGS_MODULE": "evalapp.settings", "EVALAPP_LOG_DETAILS": details}
        command = [sys.executable, "-c", program, PRIVATE]
        done = subprocess.run(
            command, env=install.environment | given, capture_output=True, text=True
        )
        assert all(kind in done.stderr for kind in ("UserWarning", "ValueError", "KeyError"))
        assert (done.returncode, done.stdout, done.stderr.count(PRIVATE)) == (1, "", count)


def test_no_call_of_ours_puts_an_error_into_words_itself():
    """The log can only be discreet about an exception that reaches it as one."""
    calls = [
        (path.name, node)
        for package in ("evalapp", "labeling")
        for path in (CHECKOUT / package).rglob("*.py")
        if "getLogger" in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", "") in ("warning", "error", "exception", "critical")
        and ast.unparse(node.func).startswith("log")
    ]
    assert calls
    for name, call in calls:
        assert isinstance(call.args[0], ast.Constant), (name, call.lineno)
        wording = [
            argument for argument in call.args if isinstance(argument, ast.Call | ast.JoinedStr)
        ]
        assert not [argument for argument in wording if "error" in ast.unparse(argument)], (
            name,
            call.lineno,
        )
