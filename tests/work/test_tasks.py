"""When messages are sent, and which of them a worker takes."""

import os
import threading
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from celery import signals
from django.db import transaction
from django.utils import timezone
from kombu import Connection

from evalapp.files.models import Upload
from evalapp.operations import doctor
from evalapp.work import celery, leases, places, worker
from evalapp.work.broker import QueuesWithRoom, Transport
from evalapp.work.shutdown import stopping
from evalapp.work.tasks import TaskName, TaskSpec, wake_for
from labeling.accounts.models import User

IMPORTS, EXPORTS = TaskName.IMPORTS.value, TaskName.EXPORTS.value
pytestmark = pytest.mark.embedded_only


@pytest.fixture
def broker(tmp_path, monkeypatch):
    """A folder of this test's own, and a worker with one place for imports and one for exports."""
    with Connection(transport=Transport, transport_options={"folder": tmp_path / "b"}) as broker:
        monkeypatch.setattr(celery.app, "producer_or_acquire", lambda _=None: broker.Producer())
        monkeypatch.setattr(places, "_free", Counter([IMPORTS, EXPORTS]))
        yield broker
    stopping.clear()


def waiting(broker, queue):
    return broker.default_channel.queue_declare(queue).message_count


def test_a_message_is_sent_on_commit_and_not_after_a_rollback(
    db, broker, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        wake_for(TaskName.IMPORTS)
        with suppress(ValueError), transaction.atomic():
            wake_for(TaskName.EXPORTS)
            raise ValueError
        assert waiting(broker, IMPORTS) == 0
    assert (waiting(broker, IMPORTS), waiting(broker, EXPORTS)) == (1, 0)


def test_messages_that_nobody_takes_do_not_pile_up(broker, monkeypatch):
    monkeypatch.setattr(celery, "MAX_WAITING", 3)
    for _ in range(5):
        celery.send(IMPORTS)
        celery.wake(2)
    assert (waiting(broker, IMPORTS), waiting(broker, celery.SCORING_QUEUE)) == (3, 4)


def test_the_doctors_messages_do_not_pile_up(broker, monkeypatch):
    monkeypatch.setattr(doctor, "MAX_WAITING", 2)
    monkeypatch.setattr(celery.app, "connection_for_write", lambda **_: broker.clone())
    assert [doctor._check_broker().state for _ in range(4)] == ["ok"] * 4
    assert waiting(broker, celery.SCORING_QUEUE) == 2


def test_a_worker_leaves_the_messages_for_which_it_has_no_room(broker):
    def take(message):
        places.take(message.headers["task"])
        taken.append(message.headers["task"])

    def taken_now():
        taken.clear()
        with suppress(TimeoutError):
            while True:
                broker.drain_events(timeout=0.001)
        return taken

    taken, on_redis = [], QueuesWithRoom([IMPORTS, EXPORTS])
    for queue, count in ((IMPORTS, 3), (EXPORTS, 1)):
        celery.send(queue, count)
        broker.default_channel.basic_consume(queue, True, take, consumer_tag=queue)
    assert (taken_now(), on_redis.consume(2)) == ([IMPORTS, EXPORTS], [])
    places.add(IMPORTS)
    assert (on_redis.consume(2), taken_now()) == ([IMPORTS], [IMPORTS])
    places.add(IMPORTS)
    stopping.set()
    assert (on_redis.consume(2), taken_now(), waiting(broker, IMPORTS)) == ([], [], 1)


def test_a_worker_makes_up_for_a_lost_message_only_if_it_has_room_and_work_waits(db, broker):
    places.add(TaskName.ANALYSES)
    places.take(EXPORTS)
    worker.wake_needed_tasks(
        [
            TaskSpec(TaskName.IMPORTS, print, lambda: True),
            TaskSpec(TaskName.EXPORTS, print, lambda: True),
            TaskSpec(TaskName.ANALYSES, print, lambda: False),
        ]
    )
    assert [waiting(broker, name) for name in (IMPORTS, EXPORTS, TaskName.ANALYSES)] == [1, 0, 0]


def test_without_a_broker_a_worker_starts_the_task_itself(db, broker, tmp_path, request):
    began, may_end = threading.Semaphore(0), threading.Event()

    def work():
        began.release()
        may_end.wait(60)

    (tmp_path / "b").touch()  # A file stands where the broker's folder should be.
    task = TaskSpec(TaskName.IMPORTS, work, lambda: True)
    worker._register(task)
    request.addfinalizer(lambda: celery.app.tasks.unregister(IMPORTS))
    signals.task_postrun.connect(worker._free_the_place)
    request.addfinalizer(lambda: signals.task_postrun.disconnect(worker._free_the_place))
    others = set(threading.enumerate())
    for _ in range(2):
        worker.wake_needed_tasks([task])
    (thread,) = set(threading.enumerate()) - others
    assert began.acquire(timeout=60)
    may_end.set()
    thread.join()
    assert places.has_room(IMPORTS)


@pytest.mark.parametrize(("died", "lapses"), [(True, 1), (False, 0)])
def test_a_stopping_worker_takes_no_task_and_a_gone_one_keeps_none(db, broker, died, lapses):
    owner = User.objects.create(username="lead")
    in_a_minute = timezone.now() + timedelta(minutes=1)
    for name in ("gone:1", "alive:2"):
        held = {"state": Upload.State.WORKING, "worker": name, "lease_until": in_a_minute}
        owner.uploads.create(name=name, size=1, **held)
    assert leases.take(Upload) is None
    leases.end_leases_of("gone:1", died=died)
    stopping.set()
    assert leases.take(Upload) is None
    stopping.clear()
    upload = leases.take(Upload)
    assert (upload.name, upload.worker) == ("gone:1", leases.worker_name(os.getpid()))
    assert upload.lapses == lapses
    assert leases.take(Upload) is None
