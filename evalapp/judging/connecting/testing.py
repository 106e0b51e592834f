"""Has a worker test a judge's settings, since a key or a server may be within its reach alone."""

from dataclasses import asdict, replace
from datetime import timedelta

from django.utils import timezone

from evalapp.judging.connecting.probing import TIMEOUT_SECONDS, Probe, probe
from evalapp.judging.models import Judge, JudgeTest
from evalapp.judging.runs.progress import a_worker_is_alive
from evalapp.work.connections import release_connection
from evalapp.work.tasks import TaskName, wake_for
from labeling.audit.log import Kind, record
from labeling.text.storable import make_storable

_SETTINGS = (
    "kind",
    "base_url",
    "model",
    "api_key_env",
    "encrypted_key",
    "api_version",
    "timeout",
    "unwrap_fences",
)
# A worker takes tests one by one, so this leaves time for a slow one that is ahead.
_PATIENCE = timedelta(seconds=2.5 * TIMEOUT_SECONDS)
_KEPT_FOR = timedelta(hours=1)
_NOT_FINISHED = Probe(
    "failed", "No worker finished the test.", "See that a worker runs, and test again."
)


def start_test(judge: Judge) -> JudgeTest:
    """The judge need not be saved. With no worker alive, this process makes the test at once."""
    JudgeTest.objects.filter(created__lt=timezone.now() - _KEPT_FOR).delete()
    key = f" with the key in {judge.api_key_env}" if judge.api_key_env else ""
    record(Kind.SETTING, f"Tested the model {judge.model} at {judge.base_url}{key}.")
    if a_worker_is_alive():
        settings = {name: getattr(judge, name) for name in _SETTINGS}
        test = JudgeTest.objects.create(settings=settings)
        wake_for(TaskName.JUDGE_TESTS)
        return test
    result = make_storable(asdict(_probe_without_a_worker(judge)))
    return JudgeTest.objects.create(settings={}, is_taken=True, result=result)


def _probe_without_a_worker(judge: Judge) -> Probe:
    found = probe(judge)
    caution = "No worker is alive, so the web server made this test, and a worker may fare"
    return replace(found, cure=f"{found.cure} {caution} differently.".strip())


def result_of(test_id: int) -> Probe | None:
    """None while the test is under way."""
    test = JudgeTest.objects.filter(pk=test_id).first()
    if test and test.result:
        return Probe(**test.result)
    if test and test.created > timezone.now() - _PATIENCE:
        return None
    JudgeTest.objects.filter(pk=test_id).delete()  # It may still hold an encrypted key.
    return _NOT_FINISHED


def a_test_waits() -> bool:
    return JudgeTest.objects.filter(is_taken=False).exists()


def make_waiting_tests() -> None:
    """A worker's task."""
    waiting = JudgeTest.objects.filter(is_taken=False)
    for test in waiting.order_by("pk"):
        is_ours = waiting.filter(pk=test.pk).update(is_taken=True, settings={})
        if is_ours and test.created > timezone.now() - _PATIENCE:
            release_connection()
            result = make_storable(asdict(probe(Judge(**test.settings))))
            JudgeTest.objects.filter(pk=test.pk).update(result=result)
