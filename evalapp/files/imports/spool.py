"""Checked rows, kept on the disk for the pass that stores them: quicker than reading them twice."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager

from evalapp.files.formats.records import ScoredRow
from labeling.annotation.labels.ledger import BATCH


class Spool(AbstractContextManager["Spool"]):
    def __init__(self) -> None:
        # It has no name, so only this process can have written what it unpickles.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches = 0
        self._last: list[ScoredRow] = []

    def add(self, record: ScoredRow) -> None:
        self._last.append(record)
        if len(self._last) == BATCH:
            pickle.dump(self._last, self._file)
            self._batches, self._last = self._batches + 1, []

    def __iter__(self) -> Iterator[ScoredRow]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._file)
        yield from self._last

    def __exit__(self, *_: object) -> None:
        self._file.close()
