import pytest


@pytest.fixture
def application(db):
    from tests.production.spans import Application

    return Application()
