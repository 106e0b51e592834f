"""How a worker reads its queues, on a folder and on Redis. It leaves out those that have no room.

Unlike kombu's own broker on a folder, this one never reads a half-written message.
"""

import time
import uuid
from collections.abc import Collection
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads
from kombu.utils.scheduling import round_robin_cycle

from evalapp.work import places

_LONGEST_WAIT = 0.1  # seconds


class Channel(filesystem.Channel):
    """A message is a file named TIME_ID.QUEUE.msg."""

    # Without fanout the bindings stay in memory, so no control file can be half written either.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    @property
    def data_folder_in(self) -> Path:
        folder: Path = self.transport_options["folder"]
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
        return folder

    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        draft = self.data_folder_in / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))

    def _get(self, queue: str) -> Any:
        return self._take_oldest([queue])[1]

    def _get_many(self, queues: Collection[str], **_: Any) -> None:
        """Kombu calls this in place of `_get`, so one look at the folder serves all queues."""
        queue, payload = self._take_oldest([queue for queue in queues if places.has_room(queue)])
        self.connection._deliver(payload, queue)

    def _take_oldest(self, queues: Collection[str]) -> tuple[str, Any]:
        for message in sorted(self.data_folder_in.iterdir()):
            queue = message.name.partition(".")[2].removesuffix(".msg")
            if queue not in queues:
                continue
            try:
                taken = message.rename(message.with_suffix(".taken"))
            except FileNotFoundError:
                continue  # another worker was first
            text = taken.read_text()
            taken.unlink()
            if text:  # a power cut can leave an empty file
                return queue, loads(text)
        raise Empty


class Transport(filesystem.Transport):  # `celery.py` names it as the `broker_transport`
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        """Celery asks for two seconds, and waits them out twice before it obeys a signal."""
        super().drain_events(connection, timeout=timeout and min(timeout, _LONGEST_WAIT))


class QueuesWithRoom(round_robin_cycle):  # `celery.py` names it as the `queue_order_strategy`
    def consume(self, n: int) -> list[str]:
        """The queues that kombu's next request to Redis waits on."""
        return [queue for queue in super().consume(n) if places.has_room(queue)]
