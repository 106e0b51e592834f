"""OpenInference spells nested values as `retrieval.documents.0.document.content`."""

from collections.abc import Mapping
from typing import Any

from evalapp.production.limits import MAX_NESTING

Attributes = Mapping[str, Any]  # by their dotted names


def flatten(value: Any, name: str = "", depth: int = 0) -> dict[str, Any]:
    """An input, an output and metadata stay whole, since their keys are the application's."""
    if isinstance(value, list) and any(isinstance(one, dict) for one in value):
        value = dict(enumerate(value))
    if not isinstance(value, dict) or name.endswith((".value", "metadata")):
        return {} if value is None else {name: value}
    flat: dict[str, Any] = {}
    for key, one in value.items() if depth < MAX_NESTING else ():
        flat |= flatten(one, f"{name}.{key}" if name else str(key), depth + 1)
    return flat


def nested(attributes: Attributes, name: str) -> Any:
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


def listed(tree: Any, depth: int = 0) -> Any:
    """Objects whose keys are 0, 1, 2… become lists. A number that is skipped leaves a None."""
    if not isinstance(tree, dict) or depth > MAX_NESTING:
        return tree if isinstance(tree, list) or depth else None
    inner = {key: listed(one, depth + 1) for key, one in tree.items()}
    if not all(key.isdecimal() for key in inner):
        return inner if depth else None
    return [inner.get(str(number)) for number in range(len(inner))]
