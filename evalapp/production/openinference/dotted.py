"""Converts between nested values and dotted names like `retrieval.documents.0.document.content`."""

from collections.abc import Mapping
from typing import Any

from evalapp.production.limits import MAX_NESTING

Attributes = Mapping[str, Any]  # by their dotted names


def flatten(value: Any, name: str = "", depth: int = 0) -> dict[str, Any]:
    """An input, an output and metadata stay whole, since their keys are the application's."""
    stays_whole = name.endswith((".value", "metadata"))
    has_parts = isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(item, dict) for item in value)
    )
    if stays_whole or not has_parts:
        return {} if value is None else {name: value}
    if isinstance(value, list):
        value = dict(enumerate(value))
    flat: dict[str, Any] = {}
    if depth < MAX_NESTING:
        for key, item in value.items():
            flat |= flatten(item, f"{name}.{key}" if name else str(key), depth + 1)
    return flat


def unflatten(attributes: Attributes, name: str) -> Any:
    """The reverse of `flatten`, for the attributes under one name."""
    if name in attributes:
        return attributes[name]
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(f"{name}."):
            *path, leaf = key.removeprefix(f"{name}.").split(".", MAX_NESTING)
            branch = tree
            for part in path:
                if not isinstance(branch.get(part), dict):
                    branch[part] = {}
                branch = branch[part]
            branch[leaf] = value
    return tree


def as_list(tree: Any) -> list[Any] | None:
    """The tree as a list, or None if it is neither a list nor a dict with the keys 0, 1, 2…"""
    converted = _with_lists(tree, depth=0)
    return converted if isinstance(converted, list) else None


def _with_lists(tree: Any, depth: int) -> Any:
    """Turns each dict whose keys are numbers into a list. A skipped number leaves a None."""
    if not isinstance(tree, dict) or depth > MAX_NESTING:
        return tree
    children = {key: _with_lists(child, depth + 1) for key, child in tree.items()}
    if not all(key.isdecimal() for key in children):
        return children
    return [children.get(str(number)) for number in range(len(children))]
