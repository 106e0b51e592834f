"""Reads a list or an object that was printed into a cell, by JSON, Python or NumPy.

Examples are `["a", "b"]`, `['a', 'b']`, `array(['a' 'b'])` and `[Document(page_content='a')]`.
The text is only parsed, and never run. A call such as `Document(…)` is read for its arguments.
"""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""  # in either kind of quotes
_STRINGS = re.compile(_STRING)
_LIST_OF_STRINGS = re.compile(rf"\[(?:\s*+(?:{_STRING})\s*+,?)*+\s*+\]")
# Prose may begin with a bracket too, as in `[1] Smith said so.`, so the first item must look right.
_LIKE_A_LIST = re.compile(
    r"""
    \s*+ (?:array\()? \[ \s*+
    (
        \{                                      # [{"text": "a"}]
      | [\[(]? \s*+                             # The item may be in an inner list or a pair.
        (
            (None,?\s*+|null,\s*+)*+ u?['"]     # ['a'] or [None, 'a']
          | [\w.]++ \( (\w++=|['"])             # [Document(page_content='a')] or [np.str_('a')]
        )
      | \] \s*$                                 # []
    )
    """,
    re.VERBOSE,
)
# The start of `{'a': 1}`, `('a', 'b')` or `Document(page_content='a')`.
_LIKE_AN_OBJECT = re.compile(rf"""\s*+(\{{\s*+['"}}]|\((?:{_STRING}),|Document\(\w++=)""")
# A string or a closing bracket. The group matches if the next item follows with no comma between.
# A quote that is never closed takes the rest of the text, or each later quote would be tried too.
_ITEM_END = re.compile(rf"""(?:{_STRING}|['"][\s\S]*|[)}}\]])(\s++(?=['"{{\[\w]))?""")
# The start of `"[\"a\", \"b\"]"`, which is a list that went through `json.dumps` twice.
_ENCODED_TWICE = re.compile(r"""\s*+"(?:\\+")*[\[{]""")
# Each of the patterns above begins in one of these ways.
_MAY_BE_PRINTED = re.compile(r"""[\s\[{("]|array\(|Document\(""")
_ESCAPE = re.compile(r"\\(.)")
_KNOWN_ESCAPES = "\\'\"abfnrtv01234567xuUN"


def is_prose(value: Any) -> bool:
    """Whether the value is a text whose very beginning rules out a printed list or object."""
    return type(value) is str and not _MAY_BE_PRINTED.match(value)


def is_like_a_list(text: str) -> bool:
    return bool(_LIKE_A_LIST.match(text))


def parse_printed(text: str) -> Any:
    """The list or object that is printed in the text. Any other text is returned as it is."""
    if is_prose(text):
        return text
    if _ENCODED_TWICE.match(text):
        with suppress(ValueError):
            inner = parse_printed(json.loads(text, strict=False))
            return text if isinstance(inner, str) else inner
    if is_like_a_list(text) or _LIKE_AN_OBJECT.match(text):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            return _parse(text.strip().rstrip("\0"))
    return text


def _parse(text: str) -> Any:
    if not text.startswith("['"):
        with suppress(ValueError):
            return json.loads(text, strict=False, parse_constant=lambda _: None)
    if _LIST_OF_STRINGS.fullmatch(text):  # This is by far the most common, and quicker without ast.
        return [_parse_string(literal) for literal in _STRINGS.findall(text)]
    source = _with_mended_escapes(_with_commas(text))
    return _value_of(ast.parse(source, mode="eval").body)


def _parse_string(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    on_one_line = literal.replace("\r", "\\r").replace("\n", "\\n")
    return str(ast.literal_eval(_with_mended_escapes(on_one_line)))


def _with_commas(text: str) -> str:
    """NumPy prints `['a' 'b']` with no comma, and Python would glue the two strings into one."""
    return _ITEM_END.sub(lambda item: item[0] + "," if item[1] else item[0], text)


def _with_mended_escapes(text: str) -> str:
    r"""Doubles the backslash of a typed `C:\data`, which Python would keep, but with a warning."""

    def mend(escape: re.Match[str]) -> str:
        return escape[0] if escape[1] in _KNOWN_ESCAPES else "\\" + escape[0]

    return _ESCAPE.sub(mend, text)


def _value_of(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id="nan"):
            return None
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value_of(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_value_of(key)): _value_of(item) for key, item in pairs}
        case ast.Call(args=[], keywords=keywords):  # Document(page_content='…')
            return {str(keyword.arg): _value_of(keyword.value) for keyword in keywords}
        case ast.Call(
            func=ast.Name(id="array" | "PosixPath" | "WindowsPath" | "UUID") | ast.Attribute(),
            args=[first_argument, *_],
        ):
            return _value_of(first_argument)  # array([…], dtype=object), np.str_('…')
    raise ValueError("This is no plain value.")
