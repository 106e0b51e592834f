"""Reads JSON Lines, and a JSON file that holds one list."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labeling.errors import InputError

MAX_LINE = 64 * 2**20
MAX_LIST = 256 * 2**20  # a list is read whole, and lines one by one


def read(path: Path) -> Iterator[tuple[str, Any]]:
    """Each value in the file, with its place as a message would name it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            is_list = file.read(4096).lstrip().startswith("[")
            file.seek(0)
            if is_list:
                yield from _items(file.read(MAX_LIST + 1))
                return
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"line {number}: a line may have {MAX_LINE:,} characters.")
                # Files that were joined keep a byte-order mark each.
                if line := line.lstrip("\ufeff").strip():
                    yield f"line {number}", _parse(line, number)
    except UnicodeDecodeError as error:
        raise InputError("the file is not UTF-8 text. Save it as JSON Lines in UTF-8.") from error


def _items(text: str) -> Iterator[tuple[str, Any]]:
    if len(text) > MAX_LIST:
        raise InputError(f"a JSON list may have {MAX_LIST:,} characters. Write one row a line.")
    return ((f"row {number}", item) for number, item in enumerate(_parse(text, 1), 1))


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        hint = " The file must hold one JSON object a line, or one list." if line == 1 else ""
        cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}.{hint}"
        raise InputError(f"line {line}: {cause}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"line {first_line}: nested too deeply, or a number too long.") from error
