"""Keeps checked rows on the disk until they are stored, which is quicker than parsing twice."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager

from evalapp.files.formats.records import ScoredRow
from labeling.annotation.labels.ledger import BATCH


class Spool(AbstractContextManager["Spool"]):
    def __init__(self) -> None:
        # The file has no name, so only this process can have written what is unpickled from it.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._written_batches = 0
        self._unwritten: list[ScoredRow] = []

    def add(self, record: ScoredRow) -> None:
        self._unwritten.append(record)
        if len(self._unwritten) == BATCH:
            pickle.dump(self._unwritten, self._file)
            self._written_batches += 1
            self._unwritten = []

    def __iter__(self) -> Iterator[ScoredRow]:
        self._file.seek(0)
        for _ in range(self._written_batches):
            yield from pickle.load(self._file)
        yield from self._unwritten

    def __exit__(self, *_: object) -> None:
        self._file.close()
