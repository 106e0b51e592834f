"""Recognises the objects of other libraries without importing any of them."""

import sys


def is_a(value: object, module: str, class_name: str) -> bool:
    """A library that the caller has not imported cannot have made the value."""
    kind = getattr(sys.modules.get(module), class_name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def is_from(value: object, library: str) -> bool:
    """Whether the value's class, or one that it inherits from, belongs to the library."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)
