import os

import pytest

# They need an environment of their own.
collect_ignore = [] if os.environ.get("PHOENIX_PYTHON") else ["test_real.py"]


@pytest.fixture
def application(db):
    from tests.production.spans import Application

    return Application()


@pytest.fixture
def phoenix(monkeypatch):
    from tests.production.phoenix import KEY, StandIn

    monkeypatch.setenv("PHOENIX_API_KEY", KEY)
    with StandIn() as server:
        yield server
        server.shutdown()
