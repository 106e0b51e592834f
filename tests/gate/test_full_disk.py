import errno

import pytest

from evalapp.cli.shared import waiting
from evalapp.full_disk import is_full_disk
from tests.cast import dataset_of, row, start


def test_waiting_for_a_run_ends_when_the_disk_is_full(judge, monkeypatch):
    def no_room(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = start(dataset_of(row()), judge, "ragas.faithfulness")
    monkeypatch.setattr(waiting, "a_worker_is_alive", lambda: True)
    monkeypatch.setattr(waiting, "_TELL_EVERY", -1)
    monkeypatch.setattr("tempfile.TemporaryFile", no_room)
    with pytest.raises(OSError, match="No space") as raised:
        waiting.wait(run)
    assert is_full_disk(raised.value)
