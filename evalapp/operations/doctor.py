"""Checks the parts of an installation for `evalapp doctor`, and gives a cure for each fault."""

import socket
from collections.abc import Collection, Iterator

from django.conf import settings
from django.db import connection

from evalapp.judging.models import Worker
from evalapp.judging.runs.progress import living_workers
from evalapp.logs import cause
from evalapp.operations import schema
from evalapp.operations.checks import Check, State
from evalapp.operations.judges import check_judges
from evalapp.operations.sign_on import check_sign_on
from evalapp.work.celery import LOOK_FOR_WORK, MAX_WAITING, SCORING_QUEUE, app
from labeling.errors import InputError

PARTS = ("database", "broker", "workers", "judges", "sign-on")
_BROKER_SECONDS = 5


def examine(parts: Collection[str], *, here: bool = False) -> Iterator[Check]:
    """`here` counts only this machine's workers.

    The database is always checked, since it knows the workers and the judges.
    """
    database = _check_database()
    yield database
    if "broker" in parts:
        yield _check_broker()
    if "sign-on" in parts:
        sign_on = check_sign_on()
        # An installation that does not use it hears of it only by asking for this part.
        if sign_on.state != State.SKIPPED or set(parts) != set(PARTS):
            yield sign_on
    if database.state == State.FAILED:
        for part in ("workers", "judges"):
            if part in parts:
                yield Check(part, State.SKIPPED, "This takes the database.")
        return
    if "workers" in parts:
        yield _check_workers(here)
    if "judges" in parts:
        yield from check_judges()


def _check_database() -> Check:
    name = connection.settings_dict["NAME"]
    try:
        schema.migrate()
    except schema.Outdated as error:
        return Check("database", State.FAILED, str(error), "Install the newer version.")
    except InputError as error:
        cure = (
            f"See that {name} can be written and its disk has room, or restore a backup."
            if connection.vendor == "sqlite"
            else "Start PostgreSQL, or correct DATABASE_URL."
        )
        return Check("database", State.FAILED, str(error), cure)
    return Check("database", State.OK, f"{connection.display_name}, {name}, is up to date.")


def _check_broker() -> Check:
    """Sends a real message. A worker that gets it looks for work, as it would have anyway."""
    timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _BROKER_SECONDS)
    try:
        with app.connection_for_write(transport_options=timeouts) as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(LOOK_FOR_WORK, connection=broker)
            # A monitor may ask for days while no worker takes the messages.
            channel = broker.default_channel
            if channel.queue_declare(SCORING_QUEUE).message_count > MAX_WAITING:
                channel.basic_get(SCORING_QUEUE, no_ack=True)
    except Exception as error:  # kombu passes on any error of its transport or its URL's parser.
        cure = (
            "Start Redis, or correct REDIS_URL."
            if settings.REDIS_URL
            else f"See that {settings.HOME / 'broker'} is a folder that can be written."
        )
        return Check("broker", State.FAILED, f"It takes no message: {cause(error)}", cure)
    kind = "Redis" if settings.REDIS_URL else "The folder in EVALAPP_HOME"
    return Check("broker", State.OK, f"{kind} takes messages.")


def _check_workers(here: bool) -> Check:
    name_prefix = f"{socket.gethostname()}:" if here else ""
    alive = living_workers().filter(name__startswith=name_prefix).order_by("name")
    if names := [worker.name for worker in alive]:
        return Check("workers", State.OK, f"{len(names)} alive: {', '.join(names)}.")
    message = "No worker is alive on this machine." if here else "No worker is alive."
    if last := Worker.objects.filter(name__startswith=name_prefix).order_by("seen").last():
        message += f" {last.name} was last seen at {last.seen:%Y-%m-%d %H:%M:%S} UTC."
    return Check("workers", State.FAILED, message, "Start `evalapp worker` or `evalapp serve`.")
