"""The chunks of a row, from the many ways in which files spell them."""

import re
from collections.abc import Callable
from typing import Any

from evalapp.files.columns.names import known_name, plain_name
from evalapp.files.formats.entries import is_blank
from evalapp.files.formats.literals import is_like_a_list, spelled
from labeling.errors import InputError

WHOLE = "none"  # as a separator: each text is one chunk, whatever it looks like
_TEXT_KEYS = (
    *("text", "page_content", "content", "chunk_text", "chunk"),
    *("context", "passage", "document", "snippet", "body", "node"),
)
# What a retriever puts around a chunk's text. With any other key, the JSON may itself be the chunk.
_WRAPPING_KEYS = re.compile(
    r"(.+_)?(id|score|index)|meta(data)?|source|title|url|uri|page|type|rank|distance|embedding"
)
_DEEPEVALS_SOURCE = re.compile(r"deepeval_source=.*?,deepeval_context=")
_NOTHING = ("nan", "none", "null", "n/a", "#n/a", "<na>")
_THREE_PIPES = re.compile(r"(?<!\|)\|\|\|(?!\|)")
_LONE_PIPE = re.compile(r"(?<!\|)\|(?!\|)")
_NEARLY_A_LIST = re.compile(
    r"""\s*+(\[[^\]]*+\]\s*$|.{1,20}\[['"]|\{?('[^']*+', ?'|"[^"]*+", ?"))"""
)
_MAY_JOIN = re.compile(r"\|+|\n{1,3} *+(?:-{3,}+|={3,}+) *+\n+|\n\n")


def chunks_in(value: Any, column: str, separator: str, warn: Callable[[str], None]) -> Any:
    """A list of texts if the value spells one. Anything else is left for the record to refuse."""
    if isinstance(value, str):
        if separator == WHOLE:
            return [value] if value.strip() else []
        if isinstance(listed := spelled(value), str) or not _holds_chunks(listed, value):
            return [_text_of(chunk) for chunk in _split(value, column, separator, warn)]
        value = listed
    if isinstance(value, dict):
        return [text] if (text := _text_of(value)) is not value else value
    if not isinstance(value, list):
        return value
    if value and all(_is_texts(one) for one in value):
        warn(f"`{column}` is a list of lists, whose texts were read as one list of chunks")
        return [_text_of(chunk) for inner in value for chunk in inner]
    if len(value) == 1 and isinstance(value[0], str) and is_like_a_list(value[0]):
        warn(f"`{column}` has one chunk that reads like a list of them. It is kept as one")
    if None in value:
        warn(f"`{column}` has an empty place in its list, which was left out")
    return [_text_of(chunk) for chunk in value if chunk is not None]


def chunk_in(value: Any) -> list[Any]:
    """Of one among several columns of chunks."""
    value = spelled(value) if isinstance(value, str) and is_like_a_list(value) else value
    if _is_nothing(value):
        return []
    return [_text_of(one) for one in (value if isinstance(value, list) else [value])]


def _is_nothing(value: Any) -> bool:
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def _holds_chunks(value: Any, text: str) -> bool:
    if isinstance(value, list):
        return _is_texts(value) or is_like_a_list(text) or text.lstrip().startswith('"')
    return _is_wrapped_chunk(value)


def _is_wrapped_chunk(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(_text_of(value), str):
        return False
    keys = set(map(plain_name, value))
    other_keys = keys.difference(_TEXT_KEYS)
    is_one_text = len(keys) - len(other_keys) == 1
    return "page_content" in keys or (
        is_one_text and all(map(_WRAPPING_KEYS.fullmatch, other_keys))
    )


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def _text_of(chunk: Any) -> Any:
    if isinstance(chunk, str):
        if marker := _DEEPEVALS_SOURCE.match(chunk):
            return chunk[marker.end() :]
        printed = spelled(chunk) if chunk.startswith(("{", "Document(")) else None
        return _text_of(printed) if _is_wrapped_chunk(printed) else chunk
    if isinstance(chunk, list) and len(chunk) == 2 and isinstance(chunk[1], float):
        return _text_of(chunk[0])  # a vector store's pair of a document and its score
    if not isinstance(chunk, dict):
        return chunk
    parts = {plain_name(key): value for key, value in chunk.items()}
    text = next((parts[key] for key in _TEXT_KEYS if key in parts), chunk)
    return _text_of(text) if isinstance(text, dict) and text is not chunk else text


def _split(text: str, column: str, separator: str, warn: Callable[[str], None]) -> list[str]:
    if _is_nothing(text):
        return []
    if separator:
        marker = separator.replace("\\n", "\n").replace("\\t", "\t")
        return [one.strip() for one in text.replace("\r\n", "\n").split(marker) if one.strip()]
    if is_like_a_list(text):
        raise InputError(
            f"`{column}` is a list written as text that cannot be read, perhaps cut short. "
            f"Give a JSON list of texts or, if this is one chunk, the chunk separator {WHOLE}"
        )
    undo = f"To keep such text whole, give the chunk separator {WHOLE}"
    is_deepevals = known_name(column) == "retrieval_context"
    # Beside lone pipes, three in a row are more likely the empty cells of a Markdown table.
    if _THREE_PIPES.search(text) and not _LONE_PIPE.search(text):
        warn(f"`{column}` was split at each `|||`, which the file does not declare. {undo}")
        return [one.strip() for one in text.split("|||") if one.strip()]
    if is_deepevals and "|" in text:
        warn(
            "The chunks were split at each `|`, which is how DeepEval joins them. "
            "A `|` inside a chunk splits it too: save as JSON to keep such chunks whole"
        )
        return text.split("|")
    found = _MAY_JOIN.search(text.replace("\r\n", "\n").strip())
    if _NEARLY_A_LIST.match(text):
        warn(
            f"`{column}` looks like a list, but is not one of quoted texts. It is kept as one chunk"
        )
    elif marker := found[0] if found else _weak_marker(text, column):
        shown = marker[:20].replace("\n", "\\n")
        warn(
            f"`{column}` was kept as one chunk, though it has `{shown}` in it. "
            "If that joins several chunks, give it as the chunk separator"
        )
    return [text]


def _weak_marker(text: str, column: str) -> str:
    """One that is common inside a chunk, and so a sign only in a column that promises several."""
    name = known_name(column)
    if name == "retrieval_context" and ";" in text:
        return ";"
    return "\n" * ("\n" in text.strip() and (name == "retrieval_context" or name.endswith("s")))
