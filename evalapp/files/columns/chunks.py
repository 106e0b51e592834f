"""Reads a row's chunks, which a file may give as a list, a printed list or one joined text."""

import re
from typing import Any

from evalapp.files.columns.names import known_name, plain_name
from evalapp.files.formats.entries import Warn, is_blank
from evalapp.files.formats.literals import is_like_a_list, is_prose, parse_printed
from evalapp.files.formats.values import is_list_of_texts
from labeling.errors import InputError

_NO_SEPARATOR = "none"  # With this separator, each text is one chunk, whatever it looks like.
# Where a chunk is an object, its text is under the first of these keys that it has.
_TEXT_KEYS = (
    "text",
    "page_content",
    "content",
    "chunk_text",
    "chunk",
    "context",
    "passage",
    "document",
    "snippet",
    "body",
    "node",
)
# What a retriever puts beside a chunk's text, as in `{"text": "…", "doc_id": 7, "score": 0.8}`.
_RETRIEVERS_KEYS = re.compile(
    r"(.+_)?(id|score|index)|meta(data)?|source|title|url|uri|page|type|rank|distance|embedding"
)
# DeepEval saves a chunk that has a source as `deepeval_source=a.pdf,deepeval_context=The text`.
_DEEPEVAL_SOURCE = re.compile(r"deepeval_source=.*?,deepeval_context=")
_MISSING_WORDS = ("nan", "none", "null", "n/a", "#n/a", "<na>")
_THREE_PIPES = re.compile(r"(?<!\|)\|\|\|(?!\|)")
_LONE_PIPE = re.compile(r"(?<!\|)\|(?!\|)")
# `[first, second]`, `chunks: ['first']` or `'first', 'second'`.
_NEARLY_A_LIST = re.compile(
    r"""\s*+(\[[^\]]*+\]\s*$|.{1,20}\[['"]|\{?('[^']*+', ?'|"[^"]*+", ?"))"""
)
# Pipes, a line of `---` or `===`, or an empty line.
_COMMON_SEPARATOR = re.compile(r"\|+|\n{1,3} *+(?:-{3,}+|={3,}+) *+\n+|\n\n")


def chunks_in(value: Any, column: str, separator: str, warn: Warn) -> Any:
    """The chunks as a list of texts. A value that holds none is returned for validation to refuse.

    `separator` is what the user says that the chunks are joined with, or empty.
    """
    if isinstance(value, str):
        if separator == _NO_SEPARATOR:
            return [value] if value.strip() else []
        parsed = parse_printed(value)
        if not _holds_chunks(parsed, printed_as=value):
            return [_text_of(chunk) for chunk in _split(value, column, separator, warn)]
        value = parsed
    if isinstance(value, dict):
        text = _text_of(value)
        return value if text is value else [text]
    if isinstance(value, list):
        return _chunks_in_list(value, column, warn)
    return value


def chunks_in_numbered_column(value: Any) -> list[Any]:
    """Reads a column such as `context_2`. It is never split, but it may be empty or a list."""
    if isinstance(value, str) and is_like_a_list(value):
        value = parse_printed(value)
    if _is_missing(value):
        return []
    chunks = value if isinstance(value, list) else [value]
    return [_text_of(chunk) for chunk in chunks]


def _chunks_in_list(items: list[Any], column: str, warn: Warn) -> list[Any]:
    if all(map(_is_bare_text, items)):
        return items
    if all(map(is_list_of_texts, items)):  # [["a", "b"], ["c"]]
        warn(f"`{column}` is a list of lists, whose texts were read as one list of chunks")
        return [_text_of(chunk) for inner_list in items for chunk in inner_list]
    if len(items) == 1 and isinstance(items[0], str) and is_like_a_list(items[0]):  # ["['a']"]
        warn(f"`{column}` has one chunk that reads like a list of them. It is kept as one")
    if None in items:
        warn(f"`{column}` has an empty place in its list, which was left out")
    return [_text_of(chunk) for chunk in items if chunk is not None]


def _is_bare_text(chunk: Any) -> bool:
    return is_prose(chunk) and not chunk.startswith("deepeval_source=")


def _is_missing(value: Any) -> bool:
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() in _MISSING_WORDS)


def _holds_chunks(parsed: Any, printed_as: str) -> bool:
    """Whether a parsed text wraps the chunks. A text such as `{"price": 3}` is itself a chunk."""
    if isinstance(parsed, list):
        is_encoded_twice = printed_as.lstrip().startswith('"')
        return is_list_of_texts(parsed) or is_like_a_list(printed_as) or is_encoded_twice
    return _is_wrapped_chunk(parsed)


def _is_wrapped_chunk(value: Any) -> bool:
    """Whether the value is LangChain's `Document`, or one text with only a retriever's keys."""
    if not isinstance(value, dict) or not isinstance(_text_of(value), str):
        return False
    keys = set(map(plain_name, value))
    if "page_content" in keys:
        return True
    text_keys = keys.intersection(_TEXT_KEYS)
    return len(text_keys) == 1 and all(map(_RETRIEVERS_KEYS.fullmatch, keys - text_keys))


def _text_of(chunk: Any) -> Any:
    """One chunk's text, without what is wrapped around it. Failing that, the chunk as it is."""
    if isinstance(chunk, str):
        if source := _DEEPEVAL_SOURCE.match(chunk):
            return chunk[source.end() :]
        parsed = parse_printed(chunk) if chunk.startswith(("{", "Document(")) else None
        return _text_of(parsed) if _is_wrapped_chunk(parsed) else chunk
    if isinstance(chunk, list) and len(chunk) == 2 and isinstance(chunk[1], float):
        return _text_of(chunk[0])  # A vector store gives a document with its score: ["a", 0.8].
    if isinstance(chunk, dict):
        values_by_key = {plain_name(key): value for key, value in chunk.items()}
        for key in _TEXT_KEYS:
            if key in values_by_key:
                text = values_by_key[key]
                return _text_of(text) if isinstance(text, dict) else text  # {"node": {"text": …}}
    return chunk


def _split(text: str, column: str, separator: str, warn: Warn) -> list[str]:
    """Splits a text at the user's separator, or else only where the separator is nearly certain."""
    if _is_missing(text):
        return []
    if separator:
        unescaped_separator = separator.replace("\\n", "\n").replace("\\t", "\t")
        return _split_at(unescaped_separator, text.replace("\r\n", "\n"))
    if is_like_a_list(text):
        raise InputError(
            f"`{column}` is a list written as text that cannot be read, perhaps cut short. "
            "Give a JSON list of texts or, if this is one chunk, "
            f"the chunk separator {_NO_SEPARATOR}"
        )
    # Beside lone pipes, three in a row are more likely the empty cells of a Markdown table.
    if _THREE_PIPES.search(text) and not _LONE_PIPE.search(text):
        warn(
            f"`{column}` was split at each `|||`, which the file does not declare. "
            f"To keep such text whole, give the chunk separator {_NO_SEPARATOR}"
        )
        return _split_at("|||", text)
    if known_name(column) == "retrieval_context" and "|" in text:
        warn(
            "The chunks were split at each `|`, which is how DeepEval joins them. "
            "A `|` inside a chunk splits it too: save as JSON to keep such chunks whole"
        )
        return text.split("|")
    _warn_if_joined(text, column, warn)
    return [text]


def _split_at(separator: str, text: str) -> list[str]:
    return [piece.strip() for piece in text.split(separator) if piece.strip()]


def _warn_if_joined(text: str, column: str, warn: Warn) -> None:
    if _NEARLY_A_LIST.match(text):
        warn(
            f"`{column}` looks like a list, but is not one of quoted texts. It is kept as one chunk"
        )
    elif separator := _possible_separator(text, column):
        shown = separator[:20].replace("\n", "\\n")
        warn(
            f"`{column}` was kept as one chunk, though it has `{shown}` in it. "
            "If that joins several chunks, give it as the chunk separator"
        )


def _possible_separator(text: str, column: str) -> str | None:
    if match := _COMMON_SEPARATOR.search(text.replace("\r\n", "\n").strip()):
        return match[0]
    # A semicolon or a line break is common inside a chunk. So it counts only in a column whose
    # name promises several chunks: DeepEval's `retrieval_context`, or a plural.
    name = known_name(column)
    if name == "retrieval_context" and ";" in text:
        return ";"
    if (name == "retrieval_context" or name.endswith("s")) and "\n" in text.strip():
        return "\n"
    return None
