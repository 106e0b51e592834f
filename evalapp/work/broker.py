"""A Celery broker on a folder. Unlike kombu's own, it never reads a half-written message."""

import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # Without fanout the bindings stay in memory, so no control file can be half written either.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    @property
    def data_folder_in(self) -> Path:
        folder: Path = self.transport_options["folder"]
        folder.mkdir(exist_ok=True)
        return folder

    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        draft = self.data_folder_in / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))

    def _get(self, queue: str) -> Any:
        for message in sorted(self.data_folder_in.glob(f"*.{queue}.msg")):
            try:
                taken = message.rename(message.with_suffix(".taken"))
            except FileNotFoundError:
                continue  # another worker was first
            text = taken.read_text()
            taken.unlink()
            if text:  # a power cut can leave an empty file
                return loads(text)
        raise Empty


class Transport(filesystem.Transport):  # `celery.py` names it as the `broker_transport`
    Channel = Channel
