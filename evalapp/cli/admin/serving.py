"""The commands `demo`, `serve` and `worker`, which run until they are stopped.

Each also stops when a newer version of evalapp migrates the database, and then says so.
"""

import argparse
import os
import signal
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from evalapp.cli.shared.common import Commands, add_command, integer_between, print_to_stderr
from evalapp.cli.shared.worker_process import THREADS, WorkerProcess
from evalapp.demo.sample import is_being_scored, load_demo, work_out_decision
from evalapp.files.apart import remove_fork_servers_socket
from evalapp.files.exports.downloading import prepare_for_large_exports
from evalapp.files.formats.limits import MAX_BYTES
from evalapp.judging.runs.starting import MAX_CONCURRENCY
from evalapp.lanes import Dispatcher
from evalapp.operations import schema
from labeling.accounts.models import User
from labeling.errors import InputError
from labeling.sign_on.config import read_config

LOOPBACK = "127.0.0.1"
# The client's address is the last in X-Forwarded-For, which is the one that the proxy has added.
_BEHIND_A_PROXY = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for"}}


def add_commands(commands: Commands) -> None:
    _add_port(add_command(commands, "demo", demo))
    parser = add_command(commands, "serve", serve)
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on")
    parser.add_argument("--no-worker", action="store_true", help="for workers that run apart")
    _add_port(parser)
    parser = add_command(commands, "worker", worker)
    parser.add_argument(
        "--concurrency", type=integer_between(1, MAX_CONCURRENCY), default=THREADS, metavar="N"
    )
    parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)


def _add_port(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=integer_between(0, 65535), default=8000, help="default: 8000"
    )


def demo(options: Namespace) -> None:
    """Load the sample data, then serve it on this machine."""
    _serve(LOOPBACK, options.port, _prepare_demo)


def _prepare_demo(url: str, child: WorkerProcess) -> str:
    """The link is given out only when the example is finished, so that it opens on a decision."""
    child.keep_running()  # The worker loads while the rows are imported.
    link = load_demo()
    if is_being_scored():
        print_to_stderr("Ragas and DeepEval are scoring the example. This happens only once.")
    while is_being_scored() and child.keep_running():
        time.sleep(0.2)
    work_out_decision()
    return f"Sign in, once, at {url}{link}"


def serve(options: Namespace) -> None:
    """Run the web server and a worker."""
    try:
        sign_on = read_config()
    except InputError as error:
        sign_on = None
        print_to_stderr(f"Warning: Single sign-on is off. {error}")
    if not (User.objects.exists() or (sign_on and sign_on.role_by_group)):
        print_to_stderr("Nobody can sign in yet. Begin with: evalapp user add NAME --role admin")
    has_worker = not options.no_worker
    _serve(options.host, options.port, lambda url, _: f"evalapp is at {url}/", has_worker)


def worker(options: Namespace) -> None:
    """Run a Celery worker alone."""
    from evalapp.cli.admin.worker import work_until_stopped  # No other command needs its imports.

    if options.parent:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Celery sets its own handler once it runs.
    else:
        print_to_stderr("The worker is running. Ctrl-C stops it.")
    work_until_stopped(options.concurrency, options.parent)
    remove_fork_servers_socket()
    # An ordinary exit would spend seconds unloading torch.
    sys.stdout.flush()
    os._exit(0)


def _serve(
    host: str, port: int, greeting: Callable[[str, WorkerProcess], str], has_worker: bool = True
) -> None:
    server = _listen(host, port)
    url_host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(url_host)
    port = getattr(server, "effective_port", port)
    outdated = _watch_the_schema()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), WorkerProcess() as child:
        message = greeting(f"http://{url_host}:{port}", child)
        prepare_for_large_exports()
        threading.Thread(target=server.run, daemon=True).start()
        print(message, flush=True)
        if has_worker:
            print_to_stderr("Ctrl-C stops the server and its worker.")
            while not outdated.is_set() and child.keep_running():
                outdated.wait(1)
            if not outdated.is_set():
                print_to_stderr(
                    "The worker keeps exiting, so runs will wait. Labelling still works."
                )
        outdated.wait()
    server.task_dispatcher.shutdown()
    if outdated.is_set():
        schema.require_known_schema()


def _watch_the_schema() -> threading.Event:
    """Returns an event that is set once a newer version has migrated the database."""
    outdated = threading.Event()

    def watch() -> None:
        while not schema.has_become_outdated():
            time.sleep(1)
        outdated.set()

    threading.Thread(target=watch, daemon=True).start()
    return outdated


def _listen(host: str, port: int) -> Any:
    try:
        return waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            _dispatcher=Dispatcher(),
            connection_limit=500,
            max_request_body_size=MAX_BYTES,
            recv_bytes=2**17,  # By default, an upload would arrive in thousands of 8 KB pieces.
            ident="evalapp",
            # The proxy ends TLS. This way no header has to be trusted for the scheme.
            url_scheme="https" if settings.IS_HTTPS else "http",
            **(_BEHIND_A_PROXY if settings.URL else {}),
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from error
