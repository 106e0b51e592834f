"""A real OpenID provider on loopback, whose replies a test can watch and replace."""

import re
from contextlib import contextmanager
from operator import attrgetter
from unittest import mock

import flask
import requests
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import _app, run_server_in_thread


class Provider:
    def __init__(self, server):
        self.url = f"http://localhost:{server.server_port}"
        self.requests = {}  # the last one to each path, as its query and its form
        self.changes = {}  # by path, a function that is given the reply and returns another
        self.wrong_claims = server.app.config["WRONG_CLAIMS"] = {}  # for the next ID tokens
        server.app.after_request(self._watch)

    def _watch(self, reply):
        self.requests[flask.request.path] = flask.request.values.to_dict()
        if reply.mimetype == "text/html":
            # Its pages link to a style sheet on the internet, which a browser must not fetch.
            reply.set_data(re.sub(r"<link[^>]*>", "", reply.get_data(as_text=True)))
        change = self.changes.get(flask.request.path)
        return flask.make_response(change(reply)) if change else reply

    def variables(self):
        return {
            "EVALAPP_OIDC_ISSUER": self.url,
            "EVALAPP_OIDC_CLIENT_ID": "evalapp",
            "EVALAPP_OIDC_CLIENT_SECRET": "the-clients-secret",
            "EVALAPP_OIDC_NAME": "Company",
            "EVALAPP_OIDC_ROLES": "platform=admin; quality=lead; support=annotator",
        }

    def knows(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def authorize(self, url, **form):
        """Where the provider sends the browser back to."""
        return requests.post(url, form, allow_redirects=False).headers["Location"]


class IdTokens(_app.OpenIDCode):
    """Gives the provider's own key and issuer by the methods that Authlib 1.10 asks for them."""

    def resolve_client_private_key(self, client):
        return self.get_jwt_config(None)["key"]

    def get_client_claims(self, client):
        return {"iss": self.get_jwt_config(None)["iss"]}

    def get_authorization_code_claims(self, code):
        wrong_claims = flask.current_app.config["WRONG_CLAIMS"]
        return super().get_authorization_code_claims(code) | wrong_claims


@contextmanager
def running_provider():
    """oidc-provider-mock 0.3.4 is written for the server side of Authlib 1.9, and is adapted here.

    evalapp needs 1.10 for its checks, and uses none of the classes that are patched.
    """
    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")}
    with (
        mock.patch.multiple(FlaskOAuth2Request, create=True, **moved),
        mock.patch.object(_app, "OpenIDCode", IdTokens),
        run_server_in_thread(require_nonce=True) as server,
    ):
        yield Provider(server)
