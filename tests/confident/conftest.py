from importlib import import_module

import pytest

from tests.confident.service import KEY, Confident


@pytest.fixture(autouse=True)
def confident(monkeypatch):
    """Every test here has the address on loopback, so that none can reach the real service."""
    # The first import sets the variables aside for good, so it must come before they are set.
    import_module("evalapp.judging.frameworks.confident")
    with Confident() as server:
        monkeypatch.setenv("CONFIDENT_BASE_URL", server.url)
        monkeypatch.setenv("CONFIDENT_API_KEY", KEY)
        yield server
        server.shutdown()
