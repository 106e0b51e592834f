import pytest

from evalapp.judging.models import Judge, Run, Transcript
from evalapp.judging.pins.judge_form import add_judge, change_judge
from labeling.errors import InputError
from tests.cast import Person, dataset_of, row
from tests.files.exported import export
from tests.judge import error

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"
KEY = "sk-very-secret"


@pytest.fixture
def dataset(db):
    return dataset_of(row())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "Local"}, "built-in"),
        ({"name": "mock"}, "already exists"),
        ({"base_url": "localhost:8000"}, "http://"),
        ({"base_url": "http://localhost:port"}, "http://"),
        ({"base_url": "http://me:secret@localhost/v1"}, "passwords"),
        ({"base_url": "http://localhost/openai?api-version=1"}, "API version apart"),
        ({"api_version": "1&x=y"}, "such as"),
        ({"api_key_env": "sk-proj-123"}, "name of a variable"),
        ({"api_key": "two\nlines"}, "one line"),
        ({"api_key": KEY, "api_key_env": "KEY"}, "not both"),
        ({"timeout": "nan"}, "timeout"),
        ({"price_in": 1}, "both prices"),
        ({"max_concurrency": 0}, "max-concurrency"),
    ],
)
def test_a_bad_judge_is_refused(judge, fields, message):
    with pytest.raises(InputError, match=message):
        add_judge(**{"name": "j", "base_url": "http://localhost", "model": "m"} | fields)


@pytest.mark.parametrize("given", [{"api_key_env": "MY_KEY"}, {"api_key": KEY}])
@pytest.mark.parametrize("fails_at", ["check", "behave"])
def test_a_key_is_sent_and_appears_nowhere_else(
    dataset, score, endpoint, monkeypatch, caplog, given, fails_at
):
    monkeypatch.setenv("MY_KEY", KEY)
    setattr(endpoint, fails_at, lambda *_: (401, error("invalid_api_key", f"Wrong key: {KEY}")))
    run = score(dataset, RAGAS, judge=(keyed := change_judge("mock", **given)))
    assert (set(endpoint.keys), "Wrong key: [key]" in run.reason) == ({f"Bearer {KEY}"}, True)
    admin = Person("admin", dataset, "admin")
    seen = [list(model.objects.values()) for model in (Judge, Run, Transcript)]
    seen += [admin.client.get(f"/judges/{keyed.pk}/").text, admin.get(f"runs/{run.pk}/").text]
    assert KEY not in f"{seen} {export(dataset)} {caplog.text}"


@pytest.mark.parametrize("field", ["api_key", "api_key_env"])
def test_a_form_that_is_refused_does_not_send_the_key_back(dataset, field):
    page = Person("admin", dataset, "admin").client.post("/judges/", {field: KEY, "name": "j"})
    assert ("errorlist" in page.text, KEY in page.text) == (True, False)


def test_a_stored_key_survives_other_changes_but_follows_no_new_address(dataset, score, endpoint):
    change_judge("mock", api_key=KEY)
    score(dataset, RAGAS, judge=change_judge("mock", timeout=9))
    assert set(endpoint.keys) == {f"Bearer {KEY}"}
    with pytest.raises(InputError, match="Enter the key again"):
        change_judge("mock", base_url="http://localhost/elsewhere")


def test_a_key_under_another_secret_pauses_the_run(dataset, score, settings):
    keyed = change_judge("mock", api_key=KEY)
    settings.SECRET_KEY = "another"
    assert "cannot decrypt" in score(dataset, RAGAS, judge=keyed).reason


@pytest.mark.parametrize("path", ["", "/openai/", "/openai/deployments/mock"])
def test_azure_is_asked_as_its_own_client_asks(dataset, score, endpoint, path):
    from openai import AzureOpenAI

    azure = {"api_key": KEY, "api_version": "2024-10-21"}
    AzureOpenAI(azure_endpoint=endpoint.root, **azure).chat.completions.create(
        model="mock", messages=[{"role": "user", "content": "Hello"}]
    )
    score(
        dataset, RAGAS, DEEPEVAL, judge=change_judge("mock", base_url=endpoint.root + path, **azure)
    )
    assert (len(endpoint.paths), len(set(endpoint.paths)), set(endpoint.keys)) == (8, 1, {KEY})


def test_a_short_key_is_taken_out_of_errors_and_left_in_a_judges_words(dataset, score, endpoint):
    judge = change_judge("mock", api_key="limit")
    assert "daily limit" in str(score(dataset, RAGAS, judge=judge).scores.get().transcript.findings)
    endpoint.check = lambda *_: (401, error("invalid_api_key", "Wrong key: limit"))
    assert score(dataset, RAGAS, judge=judge, fresh=True).reason.endswith("Wrong key: [key]")
