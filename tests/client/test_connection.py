"""Trying again, and keeping the token secret. The replies are those of a proxy, so no database."""

import traceback

import httpx
import pytest

from evalapp_client import ApiError, Client, EvalappError, Unreachable

TOKEN = "the-secret-token"
URL = "http://127.0.0.1:1"
DATASET = httpx.Response(200, json={"items": [{"id": 1, "name": "support"}]})


def client_with(*replies, url=URL):
    """The client and the requests that it sends. The last reply repeats."""
    requests = []

    def answer(request):
        requests.append(request)
        reply = replies[min(len(requests), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply

    return Client(url, TOKEN, transport=httpx.MockTransport(answer)), requests


def all_that_is_shown(error):
    return repr(error) + "".join(traceback.format_exception(error))


def test_it_waits_as_long_as_the_server_asks(clock):
    limited = httpx.Response(429, headers={"Retry-After": "7"})
    client, _ = client_with(httpx.ConnectError("Refused"), limited, httpx.Response(503), DATASET)
    assert client.dataset("support").name == "support"
    assert clock.slept == [0.5, 7, 2]


def test_a_request_that_may_have_been_carried_out_is_sent_again_only_if_that_is_safe():
    client, requests = client_with(httpx.ReadTimeout("Timed out"))
    with pytest.raises(Unreachable):
        client.request("POST", "judges", {})
    assert len(requests) == 1
    with pytest.raises(Unreachable):
        client.request("GET", "judges")
    assert len(requests) == 1 + 5


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (httpx.Response(307, headers={"Location": f"http://127.0.0.1:2/?{TOKEN}"}), "redirects"),
        (httpx.Response(400, text=f"Bad header: Bearer {TOKEN}"), "400 Bad Request"),
        (httpx.Response(401, json={"errors": [{"field": TOKEN, "message": TOKEN}]}), "[token]"),
        (httpx.Response(200, text=f"<p>{TOKEN}"), "does not answer with JSON"),
        (httpx.RemoteProtocolError(f"Illegal line: {TOKEN}"), "No reply came"),
    ],
)
def test_no_reply_brings_the_token_into_an_error_or_to_another_host(reply, words):
    client, requests = client_with(reply)
    with pytest.raises(EvalappError) as raised:
        client.dataset("support")
    assert words in str(raised.value) and TOKEN not in all_that_is_shown(raised.value)
    assert {request.url.port for request in requests} == {1}


@pytest.mark.parametrize(
    ("url", "token"),
    [(TOKEN, URL), (URL, f"{TOKEN}\nmore"), (f"http://me:{TOKEN}@127.0.0.1", TOKEN), (URL, "")],
)
def test_a_wrong_address_or_token_is_refused_without_being_quoted(url, token):
    with pytest.raises(EvalappError) as raised:
        Client(url, token)
    assert TOKEN not in all_that_is_shown(raised.value)


def test_a_path_stays_under_the_servers_address_and_no_repr_has_the_token():
    client, requests = client_with(DATASET, httpx.Response(404), url=f"{URL}/evalapp/api/v1/")
    dataset = client.dataset("support")
    with pytest.raises(ApiError):
        client.request("GET", "//127.0.0.1:2/me")
    assert [str(request.url) for request in requests] == [
        f"{URL}/evalapp/api/v1/datasets?name=support",
        f"{URL}/evalapp/api/v1/127.0.0.1:2/me",
    ]
    assert TOKEN not in repr([client, vars(client), dataset, vars(dataset)])
