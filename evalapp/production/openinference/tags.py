"""Makes tags of a span's metadata. It keeps categories, and drops ids, times and personal data."""

import re
from collections.abc import Mapping
from typing import Any

MAX_TAGS = 20
MAX_LENGTH = 60  # of a name or a value. A longer text is taken to be no category.
VERSION_KEYS = ("rag_version", "version", "app_version", "release")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# This is matched with the last word of a name, so that `user_id` goes and `user_plan` stays.
_ONE_PER_TRACE = re.compile(
    r"(user|session|thread|request|trace|span|run|conversation|message|customer)(id)?|username"
    r"|ids?|[gu]uid|key|token|tokens|secret|password|hash|email|phone|ip|address|url|path"
    r"|time|timestamp|ts|date|at|ms|seconds|latency|duration|cost|question|query|answer"
)
_PERSON = re.compile(r"((user|customer|first|last|full|display) )?name")
_FRAMEWORK_PREFIXES = ("ls_", "lc_", "langgraph_", "checkpoint_", "_")
_LOOKS_UNIQUE = re.compile(
    r"\d{5}|(?=[a-f]*\d)[0-9a-f]{8}|\d{4}-\d\d-\d\d|\d:\d\d|://", re.IGNORECASE
)


def tags_in(metadata: Mapping[str, Any], tag_words: Any) -> dict[str, str]:
    """`tag_words` is OpenInference's `tag.tags`, a list of words."""
    tags = {}
    for name, value in metadata.items():
        if isinstance(value, str | int) and name not in VERSION_KEYS and _names_a_category(name):
            tags[name] = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if isinstance(tag_words, list):
        tags["tags"] = ", ".join(sorted(filter(_is_a_category, map(str, tag_words))))
    categories = [(name.strip(), value) for name, value in tags.items() if _is_a_category(value)]
    return dict(categories[:MAX_TAGS])


def _names_a_category(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)] or [name]
    is_identifying = _ONE_PER_TRACE.fullmatch(words[-1]) or _PERSON.fullmatch(" ".join(words))
    return (
        _is_a_category(name.strip())
        and not is_identifying
        and not name.startswith(_FRAMEWORK_PREFIXES)
    )


def _is_a_category(value: str) -> bool:
    return 0 < len(value) <= MAX_LENGTH and not _LOOKS_UNIQUE.search(value)
