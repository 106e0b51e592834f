"""Reads the lines of a text file in the encoding that the user names. It guesses none."""

from collections.abc import Iterator
from pathlib import Path

from labeling.errors import InputError

UTF_8 = "utf-8"
MAX_LINE = 256 * 2**20  # One JSON object with all the rows in it may be on one line.
_ADVICE = "Save the file in UTF-8, or give its encoding, such as cp1252 or utf-16."


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError(f"{name!r} is no encoding. Give one such as cp1252 or utf-16.") from error
    return name


def lines(path: Path, encoding: str = UTF_8, newline: str = "") -> Iterator[str]:
    """Each line with its line end. A byte-order mark is dropped from the first line."""
    for number, line in enumerate(pieces(path, encoding, newline, MAX_LINE + 1), 1):
        if len(line) >= MAX_LINE:
            raise InputError(f"line {number}: a line may have {MAX_LINE >> 20} MB.")
        yield line


def pieces(path: Path, encoding: str, newline: str, longest: int) -> Iterator[str]:
    """Like `lines`, but a line of more than `longest` characters comes in several pieces."""
    wrong_encoding = f"not {check_encoding(encoding).upper()} text. {_ADVICE}"
    number, is_first = 1, True
    with path.open(encoding=encoding, newline=newline) as file:
        try:
            while piece := file.readline(longest):
                if is_first and "\0" in piece[:4]:  # UTF-16 can pass for UTF-8 full of NULs.
                    raise InputError(f"line 1: {wrong_encoding}")
                yield piece.lstrip("\ufeff") if is_first else piece
                is_first = False
                if len(piece) < longest or piece.endswith("\n"):
                    number += 1
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):  # The decoder reads ahead of the lines.
                number += error.object.count(b"\n", 0, error.start)
            raise InputError(f"line {number}: {wrong_encoding}") from error
