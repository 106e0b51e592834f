"""Talks to the provider through Authlib.

Authlib does the discovery, makes and checks the state, the nonce and the PKCE verifier, and checks
the ID token's signature, issuer, audience and expiry. This module turns its errors into sentences.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import errors
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App
from authlib.oidc.discovery import get_well_known_url
from django.http import HttpRequest
from joserfc.errors import JoseError

from labeling.sign_on.config import PREFIX, Config, is_secure
from labeling.sign_on.visitor import ProviderError, Visitor, groups_in, read_visitor

TIMEOUT = 5.0  # seconds, for each request
_NAME = "provider"
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_LONGEST_QUOTE = 200

logger = logging.getLogger(__name__)


def begin(request: HttpRequest, config: Config, redirect_uri: str, purpose: dict[str, Any]) -> str:
    """The provider's address for this attempt. `purpose` waits in the session for its end."""
    with _errors_explained():
        client = _discover(config)
        attempt = client.create_authorization_url(redirect_uri)
    client.save_authorize_data(request, redirect_uri=redirect_uri, purpose=purpose, **attempt)
    return str(attempt["url"])


def purpose_of(request: HttpRequest) -> dict[str, Any] | None:
    """None unless the request answers an attempt that this browser began and has not ended."""
    attempt = DjangoIntegration(_NAME).get_state_data(request.session, request.GET.get("state"))
    return attempt["purpose"] if attempt else None


def finish(request: HttpRequest, config: Config) -> Visitor:
    with _errors_explained():
        client = _discover(config)
        token = client.authorize_access_token(request)
        # Authlib checks nothing if there is no ID token, and `userinfo` is then not its own.
        if "id_token" not in token:
            raise ProviderError("The provider sent no ID token, so it did not say who you are.")
        claims = token["userinfo"]
        lacks_groups = config.role_by_group and groups_in(claims, config.groups_claim) is None
        can_ask = is_secure(client.server_metadata.get("userinfo_endpoint"))
        must_ask = can_ask and (lacks_groups or "email" not in claims)
        user_info = client.userinfo(token=token) if must_ask else {}
        return read_visitor(claims, user_info, config.groups_claim)


def check(config: Config) -> None:
    """Raises ProviderError unless the provider gives its description and its keys."""
    with _errors_explained():
        if not _discover(config).fetch_jwk_set()["keys"]:
            raise ProviderError("The provider publishes no key to check its signatures with.")


def _discover(config: Config) -> DjangoOAuth2App:
    """Nothing is cached, so a provider that is down is noticed before anyone is sent there."""
    client = DjangoOAuth2App(
        DjangoIntegration(_NAME),
        _NAME,
        client_id=config.client_id,
        client_secret=config.client_secret,
        server_metadata_url=get_well_known_url(config.issuer, external=True),
        client_kwargs={
            "scope": config.scope,
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT,
        },
    )
    metadata = client.load_server_metadata()
    for endpoint in _ENDPOINTS:
        if not is_secure(metadata.get(endpoint)):
            raise ProviderError(f"The provider names no https:// address as its {endpoint}.")
    methods = metadata.get("token_endpoint_auth_methods_supported") or ()
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


@contextmanager
def _errors_explained() -> Iterator[None]:
    try:
        yield
    # Authlib raises the last four for a reply that does not have the shape of the protocol.
    except (
        requests.RequestException,
        AuthlibBaseError,
        JoseError,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        logger.warning("Single sign-on failed: %s", error)
        raise ProviderError(_explain(error)) from error


def _explain(error: Exception) -> str:
    match error:
        case requests.Timeout():
            return f"The provider did not answer within {TIMEOUT:g} seconds."
        case requests.exceptions.SSLError():
            return "The provider's certificate could not be verified."
        case requests.ConnectionError():
            return "The provider cannot be reached."
        case requests.HTTPError() if error.response is not None:
            return f"The provider answered with status {error.response.status_code}."
        case errors.MismatchingIssuerError():
            return f"The provider calls itself by another address than {PREFIX}ISSUER."
        case errors.InvalidIDTokenError() | errors.InvalidUserInfoError():
            return f"The provider's answer failed a check ({_quote(error)})."
        case AuthlibBaseError(error="access_denied"):
            return f"The sign-on was cancelled, or the provider did not allow it ({_quote(error)})."
        case AuthlibBaseError(error="invalid_client"):
            return "The provider does not accept evalapp's client id or secret."
        case AuthlibBaseError():
            return f"The provider answered with an error ({_quote(error)})."
    return "The provider's answer is not OpenID Connect."


def _quote(error: AuthlibBaseError) -> str:
    words = ": ".join(str(part) for part in (error.error, error.description) if part)
    return words[:_LONGEST_QUOTE].rstrip(".")
