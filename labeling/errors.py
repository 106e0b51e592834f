"""The error for bad input, and the words that say where in the input the fault is."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


class InputError(Exception):
    """Something that the user can put right. The message is shown to them as it is."""

    where: Place = ()  # The fault's place in the input. It is empty if that is unknown.

    def at(self, *place: str | int) -> "InputError":
        self.where = (*place, *self.where)
        return self


@contextmanager
def blaming(*place: str | int) -> Iterator[None]:
    """Puts this place in front of the place of any InputError that is raised inside."""
    try:
        yield
    except InputError as error:
        error.at(*place)
        raise


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as `claims[0].labels[1].verdict: why`."""
    fault = error.errors(include_url=False)[0]
    path = path_to(fault["loc"])
    return f"{path}: {fault_message(fault)}" if path else fault_message(fault)


def path_to(place: Iterable[str | int]) -> str:
    parts = [f"[{key}]" if isinstance(key, int) else f".{key}" for key in place]
    return "".join(parts).lstrip(".")


def fault_message(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "too_short" and fault["ctx"]["field_type"] == "Value":
        return "is empty"  # pydantic would speak of "at least 1 item after validation".
    message = fault["msg"].removeprefix("Value error, ")
    is_a_choice = fault["type"] in ("enum", "literal_error") and "input" in fault
    return f"{message}, not {str(fault['input'])[:40]!r}" if is_a_choice else message
