import re

from django.core import serializers
from django.test import Client

from labeling.accounts.models import Token
from labeling.accounts.people import add_user
from labeling.accounts.tokens import add_token
from tests.api.program import ROOT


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
