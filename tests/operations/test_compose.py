"""The compose file's own commands, against a real PostgreSQL and Redis but in no container."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.databases import FOLDER, RELEASES, SECRET_KEY
from tests.installation import until
from tests.services import free_port

TEXT = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_no_secret_has_a_default_and_only_the_web_server_has_a_port():
    secrets = re.findall(r"(?:SECRET_KEY|PASSWORD): (\S+)", TEXT)
    assert len(secrets) == 3
    assert all(re.match(r"\$\{\w+:\?", one) for one in secrets)
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]


def test_the_services_start_take_a_backup_report_their_health_and_stop(team_install):
    install, port = team_install, str(free_port())
    install.environment["EVALAPP_SECRET_KEY"] = SECRET_KEY

    def here(words):
        return [word.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for word in words[1:]]

    def run(program, *arguments, **streams):
        module = ["-m", "evalapp"] * (program == "evalapp")
        command = [sys.executable, *module, *arguments]
        return subprocess.run(command, env=install.environment, capture_output=True, **streams)

    def is_healthy(name):
        return run(*here(SERVICES[name]["healthcheck"]["test"])).returncode == 0

    install.run(*here(SERVICES["migrate"]["command"]))
    backup = (FOLDER / f"{RELEASES[-1]}.evalapp.gz").read_bytes()
    restored = run("evalapp", "restore", "-", input=backup)
    assert restored.returncode == 0, restored.stderr

    web = install.start(*here(SERVICES["web"]["command"]))
    until(lambda: is_healthy("web"))
    assert not is_healthy("worker")
    worker = install.start(*here(SERVICES["worker"]["command"]))
    until(lambda: is_healthy("worker"))
    found = install.json("doctor", "broker", "workers")["checks"]
    assert re.fullmatch(rf"1 alive: \S+:{worker.pid}\.", found[-1]["found"])

    again = run("evalapp", "backup", "-")
    counts = re.compile(rb"\d+ rows, \d+ labels, \d+ scores")
    assert counts.findall(again.stderr) == counts.findall(restored.stderr) != []
    assert again.stdout.startswith(b"\x1f\x8b")

    for process in (web, worker):
        process.terminate()
        assert process.wait(60) == 0
