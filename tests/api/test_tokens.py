import re
from datetime import timedelta
from types import SimpleNamespace

from django.core import serializers
from django.test import Client
from django.utils import timezone

from evalapp.api import rate
from labeling.accounts.models import Token
from labeling.accounts.people import add_user
from labeling.accounts.tokens import add_token
from tests.api.program import ROOT, refused
from tests.production.spans import Application, rag, request


def me(secret):
    return Client().get(f"{ROOT}/me", headers={"Authorization": f"Bearer {secret}"})


def signed_in(name, role="annotator"):
    client = Client()
    client.force_login(user := add_user(name, role))
    return user, client


def test_the_commands_make_list_and_revoke_a_token(command):
    add_user("ann", "annotator"), add_token(add_user("bob", "lead"))
    secret = command("token", "add", "Ann", "--name", "nightly").splitlines()[0]
    assert command("token", "list", "ann", "--json")["tokens"][0]["last_used"] is None
    assert me(secret).json() == {"name": "ann", "role": "annotator"}
    (token,) = command("token", "list", "ann", "--json")["tokens"]
    assert (token["name"], bool(token["last_used"])) == ("nightly", True)
    listed = command("token", "list")
    assert "nightly" in listed and "bob" in listed
    assert secret[8:] not in listed + serializers.serialize("json", Token.objects.all())
    command("token", "revoke", token["id"])
    assert me(secret).status_code == 401
    assert "no token" in command("token", "revoke", token["id"], code=2)
    assert "nobody named" in command("token", "add", "cy", code=2)
    assert "200" in command("token", "add", "ann", "--name", "x" * 201, code=2)


def test_the_page_shows_a_token_once(db):
    _, client = signed_in("ann")
    assert 'href="/tokens/"' in client.get("/").text
    made = client.post("/tokens/", {"name": "<b>CI</b>"})
    (secret,) = re.findall(r"evalapp_[\w-]{43}", made.text)
    assert me(secret).json()["name"] == "ann"
    assert "no-store" in made["Cache-Control"] and secret not in str(made.cookies)
    later = client.get("/tokens/").text
    assert "&lt;b&gt;CI" in later and secret not in later


def test_a_token_is_revoked_by_its_user_or_an_admin_and_by_no_lead(db):
    (ann, own), (_, lead) = signed_in("ann"), signed_in("lead", "lead")
    for client in (own, signed_in("admin", "admin")[1]):
        secret = add_token(ann, "anns-token")
        revoke = f"/tokens/{ann.tokens.get().pk}/revoke/"
        assert "anns-token" not in lead.get("/tokens/").text
        assert (lead.post(revoke).status_code, me(secret).status_code) == (404, 200)
        assert revoke in client.get("/tokens/").text
        assert (client.post(revoke).status_code, me(secret).status_code) == (302, 401)


def test_a_reload_of_the_page_makes_no_second_token(db):
    ann, client = signed_in("ann")
    client.post("/tokens/", {"name": "CI", "days": 30})
    again = client.post("/tokens/", {"name": "CI", "days": 30}).text
    assert "already have a token" in again and not re.search(r"evalapp_[\w-]{43}", again)
    assert (ann.tokens.get().expires - timezone.now()).days == 29
    ann.tokens.update(expires=timezone.now())
    client.post("/tokens/", {"name": "CI", "days": "never"})
    assert ann.tokens.latest("pk").expires is None


def test_a_token_lasts_90_days_unless_it_is_told_otherwise(command):
    add_user("ann", "annotator")
    for days in ([], ["--days", "7"], ["--days", "never"]):
        assert me(command("token", "add", "ann", *days).splitlines()[0]).status_code == 200
    usual, short, endless = Token.objects.order_by("pk")
    lives = [round((token.expires - token.created) / timedelta(days=1)) for token in (usual, short)]
    assert (lives, endless.expires) == ([90, 7], None)
    listed = command("token", "list", "--json")["tokens"]
    assert [token["expires"] for token in listed[1:]] == [short.expires.isoformat(), None]


def test_an_expired_token_opens_nothing_and_is_told_why(command):
    application = Application()
    Token.objects.update(expires=timezone.now())
    assert "expired on" in refused(me(application.token), 401)[1]
    reply = application.post(request(rag()))
    assert (reply.status_code, "expired on" in reply.text) == (401, True)
    assert "expired" in command("token", "list")


def test_a_token_over_the_rate_waits_for_the_next_minute_and_holds_up_no_other(
    db, settings, monkeypatch
):
    settings.API_RATE = 3
    ann = add_user("ann", "annotator")
    busy, other = add_token(ann), add_token(ann)
    monkeypatch.setattr(rate, "time", SimpleNamespace(time=lambda: 645.5))
    assert [me(busy).status_code for _ in range(3)] == [200] * 3
    assert "3 requests a minute" in refused(reply := me(busy), 429)[1]
    assert (reply["Retry-After"], me(other).status_code) == ("15", 200)
    monkeypatch.setattr(rate, "time", SimpleNamespace(time=lambda: 660))
    assert me(busy).status_code == 200
