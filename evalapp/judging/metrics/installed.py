"""Reads the versions and files of installed packages without importing them."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path


@cache
def version(package: str) -> str:
    return metadata.version(package)


def read_installed(file: str) -> str:
    """A file by its path from the folder of packages, such as `ragas/evaluation.py`."""
    path = metadata.distribution(file.partition("/")[0]).locate_file(file)
    return Path(str(path)).read_text(encoding="utf-8")


@cache
def fingerprint(files: tuple[str, ...]) -> str:
    return hashlib.sha256("".join(map(read_installed, files)).encode()).hexdigest()[:16]
