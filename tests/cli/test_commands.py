import io
import json
import os
import signal
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalapp.cli import execute
from evalapp.judging.models import Judge
from evalapp.judging.pins.judges import endpoint_of
from labeling.accounts.models import User
from tests.cast import dataset_of, labelled, row
from tests.installation import until
from tests.judge import completion
from tests.judging.paths import CHATTING, HYBRID, SYSTEM_ONE, whole_row

SPECS = ["ragas.faithfulness", "ragas-legacy.faithfulness", "deepeval.faithfulness"]
# Installed in every process that starts: it notes each address that is looked up or connected to.
WATCH = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        with open({log!r}, "a") as log:
            print(host, file=log)
sys.addaudithook(watch)
"""


def test_the_loop_on_an_empty_home_ignores_the_environment_and_calls_only_the_judge(
    install, endpoint
):
    (site := install.folder / "site").mkdir()
    (site / "sitecustomize.py").write_text(WATCH.format(log=str(hosts := site / "hosts")))
    (install.folder / ".env").write_text("DEEPEVAL_EVAL_MODE=hybrid\nTEMPERATURE=9\n")
    stray = {"TEMPERATURE": "9", "DEEPEVAL_EVAL_MODE": "hybrid", "LANGSMITH_TRACING": "true"}
    stray |= {"LOCAL_MODEL_BASE_URL": "no address", "USE_LOCAL_MODEL": "1"}
    install.environment |= stray | {"PYTHONPATH": str(site), "OPENAI_API_KEY": "sk-from-the-user"}

    file = install.write([labelled(f"q{n}") for n in range(6)])
    assert install.json("import", file, "--dataset", "d")["added"] == 6
    judge = ["--base-url", endpoint.url, "--model", "mock", "--api-key-env", "OPENAI_API_KEY"]
    install.run("judge", "add", "mock", *judge)
    penalized = ["--metric", "deepeval.faithfulness:penalize_ambiguous_claims=true"]
    run = install.json("run", "d", "--judge", "mock", "--metric", *SPECS, *penalized, "--wait")
    assert (run["run"], run["state"], run["outcomes"]) == (1, "finished", {"scored": 24})
    assert [pin["mean"] for pin in install.json("report", "d")["pins"]] == [0.5, 0.5, 0.75, 0.5]
    install.run("export", "d", "--format", "xlsx", "--out", "d.xlsx")

    assert set(endpoint.keys) == {"Bearer sk-from-the-user"}
    assert set(hosts.read_text().split()) == {"127.0.0.1"}
    left = {path.name for path in install.folder.iterdir()}
    assert left == {".env", "site", "home", "rows.jsonl", "d.xlsx"}


def test_every_metric_runs_at_once_on_a_cold_worker_and_replays(install, endpoint):
    install.starts_cold = True
    file = install.write([whole_row(f"q{n}") for n in range(4)])
    install.prepare("import", file, "--dataset", "d")
    for name, kind in (("mock", "endpoint"), ("vectors", "embeddings"), ("jev", "system_one")):
        url = endpoint.root if name == "jev" else endpoint.url
        install.prepare("judge", "add", name, "--kind", kind, "--base-url", url, "--model", name)
    asked = ["--metric", *CHATTING, *HYBRID, *SYSTEM_ONE, "--concurrency", 32, "--wait", "--json"]
    run = install.run("run", "d", "--judge", "mock", *asked)
    assert json.loads(run.stdout)["outcomes"] == {"scored": 4 * 29}
    assert [line for line in run.stderr.splitlines() if not line.startswith("Run 1: ")] == []
    endpoint.always(500, "Nothing may be asked.")
    assert install.json("replay", "d") == {"same": 4 * 29, "different": []}


def test_a_run_is_estimated_capped_resumed_and_diffed(install, endpoint):
    install.run("import", install.write([labelled(f"q{n}") for n in range(10)]), "--dataset", "d")
    assert [file.name for file in install.home.glob("db.*")] == ["db.sqlite3"]  # no log is left
    judge = ["--base-url", endpoint.url, "--model", "mock", "--price-in", 1000, "--price-out", 0]
    install.prepare("judge", "add", "mock", *judge)
    install.start("worker")
    until(lambda: install.query("SELECT name FROM judging_worker"))
    run = ["run", "d", "--judge", "mock", "--metric"]
    capped = install.json(*run, SPECS[0], "--max-cost", 0.65, "--wait", code=1)
    assert (capped["state"], capped["outcomes"]) == ("paused", {"scored": 3})
    foreseen = install.json(*run, SPECS[0], "--estimate")
    assert (foreseen["all"]["input"], foreseen["run"]["cost"]) == (2000, pytest.approx(1.4))
    resumed = install.json("run", "--resume", 1, "--max-cost", "inf", "--wait")
    assert resumed["outcomes"] == {"scored": 10}

    (install.folder / "mine.txt").write_text("Split the answer.")
    own = install.prepare("prompts", "save", "d", SPECS[0], "claims=mine.txt").strip()
    gold = install.json(*run, own, "--gold", "--sample", "20%", "--wait")
    assert (gold["outcomes"], gold["gold_outcomes"]) == ({"scored": 2}, {"scored": 2})
    aspects = install.json("diff", *(pin["pin"] for pin in install.json("report", "d")["pins"]))
    assert [name for name, aspect in aspects.items() if not aspect["same"]] == ["template"]


def test_commands_that_start_at_once_on_an_empty_home_do_not_collide(install):
    file = install.write([labelled(f"q{n}") for n in range(300)])
    with ThreadPoolExecutor(3) as pool:
        done = list(pool.map(lambda _: install.json("import", file, "--dataset", "d"), range(3)))
    assert sorted(result["added"] for result in done) == [0, 0, 300]


def test_without_its_model_the_local_judge_pauses_the_run_and_says_why(install):
    install.environment |= {"HF_HOME": str(install.folder / "empty"), "HF_HUB_OFFLINE": "1"}
    install.environment.pop("HF_HUB_CACHE", None)
    install.prepare("import", install.write([row()]), "--dataset", "d")
    run = install.json("run", "d", "--judge", "local", "--metric", SPECS[1], "--wait", code=1)
    assert (run["state"], run["outcomes"]) == ("paused", {})
    assert "nli-2mil7 could not be loaded" in run["reason"]


def test_ctrl_c_stops_a_waiting_run_and_it_resumes(install, endpoint):
    go_on = threading.Event()
    endpoint.behave = lambda _, reply, __: go_on.wait(60) and completion(reply)
    install.prepare("import", install.write([row(f"q{n}") for n in range(40)]), "--dataset", "d")
    install.prepare("judge", "add", "mock", "--base-url", endpoint.url, "--model", "mock")
    asked = ["--judge", "mock", "--metric", SPECS[0], "--concurrency", 1, "--wait", "--json"]
    waiting = install.start("run", "d", *asked)
    until(lambda: endpoint.requests)
    os.killpg(waiting.pid, signal.SIGINT)
    go_on.set()
    assert json.loads(waiting.communicate(timeout=60)[0])["state"] == "stopped"
    assert waiting.returncode == 1
    assert install.json("run", "--resume", 1, "--wait")["outcomes"] == {"scored": 40}
    assert len(endpoint.requests) == 80


def test_a_second_ctrl_c_stops_a_worker_at_once_and_frees_its_work(install, endpoint):
    go_on = threading.Event()
    endpoint.behave = lambda _, reply, __: go_on.wait(60) and completion(reply)
    install.prepare("import", install.write([row()]), "--dataset", "d")
    install.prepare("judge", "add", "mock", "--base-url", endpoint.url, "--model", "mock")
    install.prepare("run", "d", "--judge", "mock", "--metric", SPECS[0])
    worker = install.start("worker")
    until(lambda: endpoint.requests)
    os.killpg(worker.pid, signal.SIGINT)
    assert any("Warm shutdown" in line for line in worker.stdout)
    last_seen = install.query(seen := "SELECT seen FROM judging_worker")
    until(lambda: install.query(seen) != last_seen)
    assert install.query("SELECT state FROM judging_job") == [("working",)]
    os.killpg(worker.pid, signal.SIGINT)
    assert worker.wait(30) == 0
    go_on.set()
    assert install.query("SELECT state, lapses FROM judging_job") == [("queued", 0)]


def group_is_gone(process):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True)
    rows = map(str.split, listed.stdout.splitlines())
    return not any(int(group) == process.pid and not state.startswith("Z") for group, state in rows)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_worker_ends_with_the_server(install, preparer, stop):
    install.starts_cold = True  # The signal comes while the worker is still starting.
    preparer.migrate(install)
    server, url = install.serve()
    assert urllib.request.urlopen(f"{url}healthz").status == 200
    taken = install.run("serve", "--port", url.split(":")[2].strip("/"), code=2)
    assert "Cannot listen" in taken.stderr
    (os.killpg if stop == signal.SIGINT else os.kill)(server.pid, stop)
    until(lambda: group_is_gone(server))
    assert server.wait() == (-9 if stop == signal.SIGKILL else 0)
    assert "Traceback" not in install.log.read_text()


def test_the_web_process_imports_no_framework(install):
    script = """
import sys, django
django.setup()
import evalapp.cli.commands, evalapp.urls
from evalapp.judging import models
from evalapp.judging.pins import defining
from evalapp.judging.metrics import specs, templates
for metric in specs.METRICS.values():
    defining.define(defining.Choice("", metric, {}, models.Judge(kind="local")))
    templates.default_prompts(metric)
print(sorted({"ragas", "deepeval", "torch", "openai", "openpyxl"} & {*sys.modules}))
"""
    environment = install.environment | {"DJANGO_SETTINGS_MODULE": "evalapp.settings"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        == "[]\n"
    )


@pytest.fixture
def call(transactional_db, capsys):
    """A command in this process."""
    dataset_of(labelled(by={"a1": ["supported"] * 4, "[/b]": ["unsupported"] * 4}), name="d")

    def call(line):
        return execute(line.split()), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import nowhere.jsonl --dataset d", "No such file"),
        ("import x --dataset d --map colour=red", "FIELD=COLUMN"),
        ("report nothing", "There are: d."),
        ("report d --rag-version v9", "no RAG version 'v9'"),
        ("export d --format jsonl --out /nowhere/at/all", "Cannot write"),
        ("run d --judge nobody --metric ragas.faithfulness", "There are: local."),
        ("run d --judge local", "--metric"),
        ("run d --judge local --metric ragas.faithfulness --concurrency 0", "Concurrency"),
        ("run --resume 99", "no run 99"),
        ("run d --retry-failed 1", "only its number"),
        ("run d --judge local --metric ragas.faithfulness --max-cost -1", "above 0"),
        ("run d --judge local --metric ragas.faithfulness --filter tag", "NAME=VALUE"),
        ("run d --judge local --metric ragas.answer_relevancy", "takes a language model"),
        ("judge edit local --timeout 5", "can be changed"),
        ("prompts save d ragas.faithfulness claims=nowhere.txt", "Cannot read"),
        ("prompts show d ragas.faithfulness --version 3", "no version 3"),
        ("diff 123 456", "no pin '123'"),
        ("user add ann --role lead --dataset nothing", "no dataset"),
        ("user add ann --role lead --password-env NOT_SET", "NOT_SET"),
        ("user add a/b --role lead", "Cannot add"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(call, line, cause):
    code, out, err = call(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not User.objects.exists()


def test_user_add(call, monkeypatch):
    monkeypatch.setenv("SECRET", "a password")
    call("user add ann --role lead --dataset d --password-env SECRET")
    ann = User.objects.get()
    assert (ann.role, ann.check_password("a password"), ann.datasets.get().name) == (
        "lead",
        True,
        "d",
    )
    assert "already has this name" in call("user add ANN --role admin")[2]
    assert "/sign-in/invitation/" in call("user add bob --role annotator")[1]


def test_metrics_lists_what_each_asks_and_its_caveat(call):
    listed = {metric["spec"]: metric for metric in json.loads(call("metrics --json")[1])["metrics"]}
    assert (len(listed), listed["deepeval.faithfulness"]["options"]["threshold"]) == (37, 0.5)
    assert "chunks useful when they fit a wrong answer" in call("metrics")[1]


def test_a_key_from_standard_input_is_stored_encrypted(call, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("sk-typed\n"))
    call("judge add j --base-url http://localhost/v1/ --model m --api-key-stdin --timeout 9")
    call("judge edit j --refuses temperature --unwrap-fences")
    endpoint = endpoint_of(Judge.objects.get())
    assert (endpoint.key, endpoint.timeout, endpoint.refuses) == ("sk-typed", 9, ["temperature"])
    assert "sk-typed" not in call("judge list")[1] + str(Judge.objects.values())


def test_agreement(call):
    found = json.loads(call("agreement d --json")[1])
    assert (found["claims"], found["labels"], found["disputed"]) == (4, 8, 4)
    assert found["alpha"] == found["alpha_binary"] == pytest.approx(1 - 7 * 8 / 32)
    assert "[/b], a1" in call("agreement d")[1]


def test_the_models_and_the_migrations_agree(call):
    assert "No changes" in call("makemigrations --check --dry-run")[1]
