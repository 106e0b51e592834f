"""Checks single sign-on for `evalapp doctor`."""

from django.conf import settings
from django.urls import reverse

from evalapp.operations.checks import Check, State
from labeling.errors import InputError
from labeling.sign_on.config import PREFIX, read_config


def check_sign_on() -> Check:
    """The client's id and secret are not tried, since only a person's sign-on can try them."""
    try:
        config = read_config()
    except InputError as error:
        cure = f"Correct that, or unset every {PREFIX} variable."
        return Check("sign-on", State.FAILED, f"It is off. {error}", cure)
    if config is None:
        return Check("sign-on", State.SKIPPED, f"It is off, since no {PREFIX} variable is set.")
    from labeling.sign_on import provider  # Authlib is slow to load, and every command would wait.

    try:
        provider.check(config)
    except InputError as error:
        cure = f"Start the provider, or correct {PREFIX}ISSUER. Passwords still work."
        return Check("sign-on", State.FAILED, str(error), cure)
    redirect_uri = (settings.URL or "http://HOST:PORT") + reverse("sign_on_callback")
    found = f"{config.issuer} answers. It must allow the redirect URI {redirect_uri}"
    if not settings.URL:
        cure = "Behind a proxy, set EVALAPP_URL, which gives the start of that address."
        return Check("sign-on", State.WARNING, found, cure)
    return Check("sign-on", State.OK, found)
