"""The address at which people reach the app."""

import re

from labeling.errors import InputError

_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")


def public_url(configured: str) -> str:
    """EVALAPP_URL as a browser spells it in its Origin header. It is empty if it is not set."""
    url = configured.strip().rstrip("/").lower()
    if url and not _ORIGIN.fullmatch(url):
        raise InputError("EVALAPP_URL is a scheme and a host, such as https://evalapp.example.com.")
    default_port = ":443" if url.startswith("https") else ":80"
    return url.removesuffix(default_port)
