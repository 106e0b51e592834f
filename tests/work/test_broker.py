from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import pytest
from kombu import Connection

from evalapp.work.broker import Transport


def test_readers_that_race_a_writer_get_every_message_once_and_whole(tmp_path):
    def channel():
        return Connection(transport=Transport, transport_options={"folder": tmp_path}).channel()

    def write():
        writer = channel()
        for number in range(200):
            writer._put("work", {"number": number, "padding": "x" * 100_000})

    def read():
        reader, numbers = channel(), []
        while True:
            was_done = writing.done()
            try:
                numbers.append(reader._get("work")["number"])
            except Empty:
                if was_done:
                    return numbers

    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)
        readers = [pool.submit(read) for _ in range(2)]
    assert sorted(number for reader in readers for number in reader.result()) == list(range(200))
    (tmp_path / "cut-off.work.msg").touch()
    with pytest.raises(Empty):
        channel()._get("work")
    assert list(tmp_path.iterdir()) == []
