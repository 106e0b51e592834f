"""Lists and objects that have been through a cell, as JSON, Python or NumPy print them.

The text is only parsed. A call such as `Document(page_content='…')` is read for its arguments.
"""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_STRINGS = re.compile(_STRING)
_LIST_OF_STRINGS = re.compile(rf"\[(?:\s*+(?:{_STRING})\s*+,?)*+\s*+\]")
_LIKE_A_LIST = re.compile(
    r"""\s*+(?:array\()?\[\s*+(\{|[\[(]?\s*+((None,?\s*+|null,\s*+)*+u?['"]|[\w.]++\((\w++=|['"]))|\]\s*$)"""
)
_LIKE_AN_OBJECT = re.compile(rf"""\s*+(\{{\s*+['"}}]|\((?:{_STRING}),|Document\(\w++=)""")
# NumPy prints no commas, and Python would glue the strings on either side into one.
# A quote that is never closed takes the rest, or each later one would be tried in turn.
_ITEM_END = re.compile(rf"""(?:{_STRING}|['"][\s\S]*|[)}}\]])(\s++(?=['"{{\[\w]))?""")
_ENCODED_TWICE = re.compile(r"""\s*+"(?:\\+")*[\[{]""")
_ESCAPE = re.compile(r"\\(.)")
_KNOWN_ESCAPES = "\\'\"abfnrtv01234567xuUN"


def is_like_a_list(text: str) -> bool:
    return bool(_LIKE_A_LIST.match(text))


def spelled(text: str) -> Any:
    """The list or object that the text spells, or else the text."""
    if _ENCODED_TWICE.match(text):
        with suppress(ValueError):
            inner = spelled(json.loads(text, strict=False))
            return text if isinstance(inner, str) else inner
    if is_like_a_list(text) or _LIKE_AN_OBJECT.match(text):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            return _parse(text.strip().rstrip("\0"))
    return text


def as_cell(value: Any) -> str:
    """The text that `spelled` reads as this value."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _parse(text: str) -> Any:
    if not text.startswith("['"):
        with suppress(ValueError):
            return json.loads(text, strict=False, parse_constant=lambda _: None)
    if _LIST_OF_STRINGS.fullmatch(text):  # by far the most common, and much quicker this way
        return [_string(one) for one in _STRINGS.findall(text)]
    with_commas = _ITEM_END.sub(lambda end: end[0] + "," * bool(end[1]), text)
    return _value(ast.parse(_mend_escapes(with_commas), mode="eval").body)


def _string(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    on_one_line = literal.replace("\r", "\\r").replace("\n", "\\n")
    return str(ast.literal_eval(_mend_escapes(on_one_line)))


def _mend_escapes(text: str) -> str:
    """A typed `C:\\data` keeps its backslash, as in Python, but without Python's warning."""
    return _ESCAPE.sub(lambda found: "\\" * (found[1] not in _KNOWN_ESCAPES) + found[0], text)


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id="nan"):
            return None
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(one) for key, one in zip(keys, values, strict=True)}
        case ast.Call(args=[], keywords=fields):  # Document(page_content='…')
            return {str(one.arg): _value(one.value) for one in fields}
        case ast.Call(
            func=ast.Name(id="array" | "PosixPath" | "WindowsPath" | "UUID") | ast.Attribute(),
            args=[first, *_],
        ):
            return _value(first)  # array([…], dtype=object), np.str_('…')
    raise ValueError("This is no plain value.")
