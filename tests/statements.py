"""`pytest -p tests.statements --record-statements FOLDER` notes which SQL each test sends."""

import json
import os
import re
import time
import zlib
from pathlib import Path

import pytest
from django.db.backends.utils import CursorWrapper

# Statements are alike if they differ only in a number, a savepoint's name or the length of a list.
VARYING = re.compile(r'"s\d+_x\d+"|\b\d+\b')
REPEATED = re.compile(r"(%s|\((?:%s, )*%s\))(?:, ?\1)+")
sent = set()


def pytest_addoption(parser):
    parser.addoption("--record-statements", type=Path, help="the folder to write to")


def pytest_configure():
    CursorWrapper._execute = recording(CursorWrapper._execute)
    CursorWrapper._executemany = recording(CursorWrapper._executemany)


def recording(execute):
    def record(cursor, sql, *arguments):
        sent.add(str(sql))
        return execute(cursor, sql, *arguments)

    return record


def shape_of(sql):
    return zlib.crc32(REPEATED.sub(r"\1", VARYING.sub("0", sql)).encode(errors="replace"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    sent.clear()
    started = time.process_time()
    result = yield
    shapes = sorted({shape_of(sql) for sql in sent.copy()})
    line = {"test": item.nodeid, "seconds": time.process_time() - started, "shapes": shapes}
    with (item.config.option.record_statements / f"{os.getpid()}.jsonl").open("a") as file:
        print(json.dumps(line), file=file)
    return result
