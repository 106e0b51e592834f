"""`evalapp phoenix pull` and `push`, against the stand-in."""

import time

import pytest

from labeling.datasets.models import Dataset
from tests.production.phoenix import KEY, round_trip
from tests.production.spans import NOON, rag, retriever, span


def test_the_round_trip(phoenix, command, score, endpoint, monkeypatch):
    round_trip(phoenix, command, score, endpoint, monkeypatch)


def test_a_trace_that_is_still_going_on_is_left_for_the_next_pull(phoenix, command):
    now, arguments = time.time() - NOON, ("phoenix", "pull", "shop", "--url", phoenix.url, "--json")
    phoenix.receive("shop", [retriever(2, 1, during=(now, now))])
    first = command(*arguments)
    assert first["no_row"] == {} and "still going on" in first["warnings"][0]
    phoenix.receive("shop", [span(1, "CHAIN", during=(now, now), input="Why?", output="So.")])
    assert command(*arguments, "--since", "2h")["added"] == 1


def test_the_key_comes_from_the_variable_that_is_named(phoenix, command, monkeypatch):
    phoenix.receive("shop", rag())
    monkeypatch.setenv("PHOENIX_API_KEY", "wrong")
    arguments = ("phoenix", "pull", "shop", "--url", phoenix.url, "--api-key-env", "MINE")
    assert "is not set" in command(*arguments, code=2)
    monkeypatch.setenv("MINE", KEY)
    assert "1 made a row" in command(*arguments)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ((500, "ann@example.com"), "answered 500 Internal Server Error."),
        ((200, "<html>ann@example.com"), "does not answer as Phoenix does."),
        ((200, {"data": [{"context": "ann@example.com"}]}), "no span of Phoenix's"),
    ],
)
def test_a_bad_reply_is_named_and_not_quoted(phoenix, command, reply, why):
    phoenix.fails_with = reply
    printed = command("phoenix", "pull", "shop", "--url", phoenix.url, code=2)
    assert why in printed and "example.com" not in printed
    assert not Dataset.objects.exists()


def test_a_phoenix_that_is_down_is_named_without_its_password(phoenix, command):
    phoenix.shutdown(), phoenix.server_close()
    url = phoenix.url.replace("//", "//ann:secret@")
    printed = command("phoenix", "pull", "shop", "--url", url, code=2)
    assert f"cannot be reached at {phoenix.url}: " in printed and "secret" not in printed
