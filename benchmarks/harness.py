"""A real installation on loopback, for the benchmarks to drive."""

import http.client
import http.cookies
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import urllib.parse
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "only for this benchmark"


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"EVALAPP_HOME": str(folder / "home"), "PASSWORD": PASSWORD}
        for name in ("DATABASE_URL", "REDIS_URL"):
            self.environment.pop(name, None)

    def command(self, *arguments):
        return [sys.executable, "-m", "evalapp", *map(str, arguments)]

    def run(self, *arguments):
        return subprocess.check_output(self.command(*arguments), env=self.environment, text=True)

    def load(self, dataset, rows):
        with (path := self.folder / "rows.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        self.run("import", path, "--dataset", dataset)
        path.unlink()

    @contextmanager
    def working(self, threads):
        command = self.command("worker", "--concurrency", threads)
        with subprocess.Popen(command, env=self.environment) as worker:
            try:
                yield
            finally:
                worker.send_signal(signal.SIGTERM)

    @contextmanager
    def serving(self):
        """Yields the port."""
        command = self.command("serve", "--port", 0)
        with subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as server:
            self.server = server
            try:
                yield int(re.search(r":(\d+)/", server.stdout.readline())[1])
            finally:
                server.send_signal(signal.SIGTERM)


@contextmanager
def installation():
    with tempfile.TemporaryDirectory() as folder:
        yield Installation(Path(folder))


class Browser:
    """One connection with cookies. After `close`, the next request opens a new one."""

    def __init__(self, port, name):
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.cookies = {}
        self.request("/sign-in/")
        form = urllib.parse.urlencode({"username": name, "password": PASSWORD})
        self.request("/sign-in/", form, "application/x-www-form-urlencoded")

    def request(self, path, body=None, content_type="application/json"):
        return self.send(path, body and body.encode(), content_type).read().decode()

    def send(self, path, body=None, content_type=None):
        """The caller reads the response."""
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        if body:
            headers |= {"Content-Type": content_type, "X-CSRFToken": self.cookies["evalapp_csrf"]}
        self.connection.request("POST" if body else "GET", path, body, headers)
        response = self.connection.getresponse()
        if response.status >= 400:
            raise RuntimeError(f"{path} answered {response.status}: {response.read(300)}")
        for header in response.headers.get_all("Set-Cookie", ()):
            self.cookies |= {k: v.value for k, v in http.cookies.SimpleCookie(header).items()}
        return response

    def close(self):
        self.connection.close()
