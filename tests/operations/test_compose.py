"""The compose file's own commands, against a real PostgreSQL and Redis but in no container."""

import io
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import yaml

from evalapp.operations.backup.format import verified_header
from evalapp.operations.schema import known_migrations
from tests.installation import until
from tests.services import free_port

TEXT = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_no_secret_has_a_default_and_only_the_web_server_has_a_port():
    secrets = re.findall(r"(?:SECRET_KEY|PASSWORD): (\S+)", TEXT)
    assert len(secrets) == 3
    assert all(re.match(r"\$\{\w+:\?", secret) for secret in secrets)
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]


def test_the_services_start_report_their_health_pipe_a_backup_and_stop(team_install):
    install, port = team_install, str(free_port())

    def here(words):
        return [word.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for word in words[1:]]

    def run(program, *arguments, **streams):
        module = ["-m", "evalapp"] if program == "evalapp" else []
        command = [sys.executable, *module, *arguments]
        return subprocess.run(command, env=install.environment, capture_output=True, **streams)

    def workers():
        with psycopg.connect(install.environment["DATABASE_URL"]) as database:
            found = database.execute("SELECT name FROM judging_worker")
            return [int(name.rpartition(":")[2]) for (name,) in found]

    install.run(*here(SERVICES["migrate"]["command"]))
    web, worker = (install.start(*here(SERVICES[name]["command"])) for name in ("web", "worker"))
    assert port in web.stdout.readline()
    until(workers)
    for name in ("web", "worker"):
        assert run(*here(SERVICES[name]["healthcheck"]["test"])).returncode == 0

    install.run("user", "add", "admin", "--role", "admin")
    backup = run("evalapp", "backup", "-").stdout
    assert verified_header(io.BytesIO(backup)).migrations == known_migrations()
    assert b"cut or damaged" in run("evalapp", "restore", "-", input=backup[:-1]).stderr

    assert workers() == [worker.pid]  # the web server has started none
    for process in (web, worker):
        process.terminate()
        assert process.wait(60) == 0
    assert workers() == []
