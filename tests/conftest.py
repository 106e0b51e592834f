import os

import pytest
from hypothesis import settings

from tests.judge import MockJudge

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture
def endpoint():
    with MockJudge() as server:
        yield server
        server.shutdown()


@pytest.fixture
def judge(db, endpoint, monkeypatch):
    from evalapp.judging import exchanges, worker
    from evalapp.judging.judges import add_judge

    monkeypatch.setattr(exchanges, "FIRST_WAIT", 0.001)
    # It would close the connection that holds the test's transaction.
    monkeypatch.setattr(worker, "close_old_connections", lambda: None)
    prices = {"price_in": 2, "price_out": 10}
    return add_judge(name="mock", base_url=endpoint.url, model="mock", timeout=30, **prices)


@pytest.fixture
def score(judge):
    """Starts a run and works through it in this thread."""
    from evalapp.judging.runs import start_run
    from evalapp.judging.worker import look_for_work
    from labeling.datasets.models import Row

    def score(dataset, *specs, judge=judge, **options):
        run = start_run(dataset, Row.objects.of(dataset), judge, specs, **options)
        look_for_work()
        run.refresh_from_db()
        return run

    return score


@pytest.fixture
def install(tmp_path):
    from tests.installation import Installation

    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(scope="session")
def local_model():
    from evalapp.judging import nli

    try:
        nli.download()
    except OSError as error:
        pytest.skip(f"The local judge's model cannot be had: {type(error).__name__}")
