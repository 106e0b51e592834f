"""Builds both wheels, installs them outside the checkout, and opens the demo with each."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import tempfile
import urllib.request
import venv
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).resolve().parent.parent
USE_CLIENT = """
from evalapp_client import Client
dataset = Client(progress=False).dataset("from-the-wheel")
dataset.push([{"user_input": "When?", "response": "At noon.", "faithfulness": 0.5}])
assert [score["value"] for score in dataset.scores()] == [0.5]
"""


def build_wheel(project, folder, *options):
    build = [sys.executable, "-m", "build", *options, "--outdir", folder, project]
    if Path(sys.executable).with_name("uv").exists():  # It sets up each build much faster than pip.
        build += ["--installer", "uv"]
    built = subprocess.run(build, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(folder):
    wheel = build_wheel(CHECKOUT, folder)
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, wheel], check=True)
    # Borrows the dependencies. A folder added this way brings no editable install with it.
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = "import evalapp; print(evalapp.__file__)"
    assert str(folder) in subprocess.check_output([python, "-c", where], cwd=folder, text=True)
    return folder / "venv/bin/evalapp"


def try_client(folder, link, evalapp, environment):
    """Python runs without its site packages, so the client has only what it says that it needs."""
    wheel = build_wheel(CHECKOUT / "client", folder / "client", "--wheel")
    packages = folder / "client/packages"
    with zipfile.ZipFile(wheel) as contents:
        contents.extractall(packages)
    assert (packages / "evalapp_client/py.typed").exists()
    (client,) = metadata.distributions(path=[str(packages)])
    assert [Requirement(line).name for line in client.requires] == ["httpx"]
    link_dependencies(client, packages)
    add_token = [evalapp, "token", "add", "demo-visitor"]
    variables = {
        "EVALAPP_URL": "/".join(link.split("/")[:3]),
        "EVALAPP_TOKEN": subprocess.check_output(add_token, env=environment, text=True),
        "PYTHONPATH": str(packages),
    }
    subprocess.run([sys.executable, "-S", "-c", USE_CLIENT], cwd=folder, env=variables, check=True)


def link_dependencies(distribution, packages):
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            needed = metadata.distribution(requirement.name)
            for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
                if not (packages / name).exists():
                    (packages / name).symlink_to(needed.locate_file(name))
            link_dependencies(needed, packages)


def visit(link):
    site = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    assert "support-bot-demo" in site.open(link).read().decode()
    url = "/".join(link.split("/")[:3])
    for page in ("d/1/label/", "d/1/runs/", "d/1/compare/", "api/v1/docs"):
        html = site.open(f"{url}/{page}").read().decode()
        assets = re.findall(r'"(/static/[^"]+)"', html)
        assert len(assets) >= 3
        assert all(site.open(url + asset).read() for asset in assets)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name).resolve()
    evalapp = install(folder)
    environment = os.environ | {"EVALAPP_HOME": str(folder / "home")}
    demo = subprocess.Popen(
        [evalapp, "demo", "--port", "0"],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        link = re.search(r"http://\S+", demo.stdout.readline())[0]
        visit(link)
        try_client(folder, link, evalapp, environment)
    finally:
        demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 0
print("The wheel serves the demo, and the client's wheel talks to it.")
