"""The checks of the protocol, a provider that fails, and the variables."""

import base64
import hashlib
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from joserfc.jwk import RSAKey

from evalapp.lanes import lane_of
from labeling.accounts.models import Role, User
from labeling.accounts.people import add_user
from labeling.sign_on.config import parse_roles
from labeling.sign_on.visitor import groups_in
from tests.sign_on.conftest import Browser

pytestmark = pytest.mark.embedded_only
DISCOVERY = "/.well-known/openid-configuration"


def test_the_verifier_matches_the_challenge(sign_on, provider):
    assert sign_on("s1", groups=["support"]).user
    asked, redeemed = provider.requests["/oauth2/authorize"], provider.requests["/oauth2/token"]
    hashed = hashlib.sha256(redeemed["code_verifier"].encode()).digest()
    assert asked["code_challenge"] == base64.urlsafe_b64encode(hashed).decode().rstrip("=")
    assert asked["code_challenge_method"] == "S256"


@pytest.mark.parametrize(
    ("claim", "value"),
    [("aud", "another-app"), ("iss", "https://example.com"), ("nonce", "old"), ("exp", 1)],
)
def test_a_token_with_a_wrong_claim_is_refused(sign_on, provider, claim, value):
    provider.wrong_claims[claim] = value
    said = sign_on("s1", groups=["platform"]).said
    assert claim in said.partition("failed a check")[2]
    assert not User.objects.exists()


def test_a_token_that_another_key_signed_is_refused(sign_on, provider):
    other = RSAKey.generate_key(2048).as_dict()["n"]
    provider.changes["/jwks"] = lambda reply: {"keys": [reply.json["keys"][0] | {"n": other}]}
    assert "bad_signature" in sign_on("s1", groups=["platform"]).said


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(browser, provider):
    provider.knows("s1", groups=["support"])
    first_tab, _second_tab = browser.leave(), browser.leave()
    answer = provider.authorize(first_tab, sub="s1")
    other = Browser(provider)
    assert "began in another browser" in other.land(other.get(answer)).said
    assert other.user is None
    assert browser.land(browser.get(answer)).user
    assert browser.land(browser.get(answer)).said == ""  # a reload
    browser.post("/sign-out/")
    assert browser.land(browser.get(answer)).user is None


@pytest.mark.parametrize(
    ("path", "reply", "said"),
    [
        ("/oauth2/token", ("Down", 503), "answered with status 503"),
        ("/oauth2/token", ({"error": "invalid_client"}, 401), "client id or secret"),
        ("/oauth2/token", {"userinfo": {"sub": "s1", "iss": "x"}}, "sent no ID token"),
        ("/jwks", "<html>", "not OpenID Connect"),
        ("/userinfo", {"sub": "another", "groups": ["platform"]}, "failed a check"),
    ],
)
def test_the_page_says_what_the_provider_did(sign_on, provider, path, reply, said):
    provider.changes[path] = lambda _: reply
    browser = sign_on("s1", next="/tokens/")
    assert said in browser.said
    assert (browser.place, browser.user) == ("/sign-in/?next=%2Ftokens%2F", None)


def test_cancelling_at_the_provider(browser, provider):
    answer = provider.authorize(browser.leave(), action="deny")
    assert "was cancelled" in browser.land(browser.get(answer)).said
    error = {"error": "invalid_scope", "state": provider.requests["/oauth2/authorize"]["state"]}
    assert "error (invalid_scope)" in browser.land(browser.get("/sign-on/callback/", error)).said


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"issuer": "https://example.com"}, "calls itself by another address"),
        ({"authorization_endpoint": "javascript:alert(1)"}, "no https:// address"),
    ],
)
def test_a_wrong_description_sends_nobody_anywhere(browser, provider, change, said):
    provider.changes[DISCOVERY] = lambda reply: reply.json | change
    assert said in browser.land(browser.post("/sign-on/")).said


@pytest.mark.parametrize(("listens", "said"), [(False, "be reached"), (True, "did not answer")])
def test_passwords_work_while_the_provider_is_down_or_silent(
    browser, settings, monkeypatch, command, listens, said
):
    monkeypatch.setattr("labeling.sign_on.provider.TIMEOUT", 0.05)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        settings.OIDC_VARIABLES["EVALAPP_OIDC_ISSUER"] = issuer
        assert said in browser.land(browser.post("/sign-on/")).said
        assert said in command("doctor", "sign-on", code=1)
    ana = add_user("ana", "lead", "a long password")
    browser.post("/sign-in/", {"username": "ana", "password": "a long password"})
    assert browser.user == ana
    assert lane_of("GET", "/sign-on/callback/") != lane_of("POST", "/sign-in/")


def test_groups_may_come_from_userinfo_and_the_secret_may_go_in_the_form(sign_on, provider):
    methods = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    provider.changes[DISCOVERY] = lambda reply: reply.json | methods
    provider.changes["/userinfo"] = lambda reply: reply.json | {"groups": ["quality"]}
    assert sign_on("s1").user.role == "lead"
    assert provider.requests["/oauth2/token"]["client_secret"] == "the-clients-secret"


def test_behind_a_proxy_the_redirect_uri_is_the_public_one(browser, settings, command):
    settings.URL = "https://evalapp.example.com"
    assert "=https%3A%2F%2Fevalapp.example.com%2Fsign-on%2Fcallback%2F&" in browser.leave()
    assert "URI https://evalapp.example.com/sign-on/callback/" in command("doctor", "sign-on")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("CLIENT_SECRET", "", "EVALAPP_OIDC_CLIENT_SECRET must be set too"),
        ("ISSUER", "ftp://localhost", "must be an https:// address"),
        ("ROLE", "a=lead", "EVALAPP_OIDC_ROLE is unknown"),
        ("ROLES", "a=boss", "It has 'a=boss'"),
        ("ROLES", "a=lead,b=admin", "not commas"),
        ("ROLES", "a=lead;a=admin", "two roles"),
    ],
)
def test_wrong_variables_leave_it_off_and_the_doctor_says_why(
    browser, settings, command, name, value, said
):
    settings.OIDC_VARIABLES[f"EVALAPP_OIDC_{name}"] = value
    assert b"/sign-on/" not in browser.get("/sign-in/").content
    assert browser.post("/sign-on/")["Location"] == "/sign-in/"
    printed = command("doctor", "sign-on", code=1)
    assert said in printed
    assert "the-clients-secret" not in printed


def test_it_is_off_without_variables(client, command):
    assert b"/sign-on/" not in client.get("/sign-in/").content
    assert client.get("/sign-on/callback/?code=1&state=2")["Location"] == "/sign-in/"
    assert "skipped sign-on: It is off" in command("doctor", "sign-on")


@given(st.dictionaries(st.text("cn=ou,/é-", min_size=1), st.sampled_from(Role.values), max_size=4))
def test_any_groups_can_be_mapped(roles):
    assert parse_roles("; ".join(f"{group} = {role}" for group, role in roles.items())) == roles


def test_a_claims_name_may_be_a_path_or_hold_dots():
    claims = {"realm": {"roles": ["a", 7]}, "https://example.com/groups": "b"}
    assert groups_in(claims, "realm.roles") == ("a",)
    assert groups_in(claims, "https://example.com/groups") == ("b",)
    assert groups_in(claims, "realm.roles.deeper") is None
