from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


class InputError(Exception):
    """Something that the user can put right. The message is shown to them as it is."""

    where: Place = ()  # of the fault in what they sent, where that is known

    def at(self, *place: str | int) -> "InputError":
        self.where = (*place, *self.where)
        return self


@contextmanager
def blaming(*place: str | int) -> Iterator[None]:
    """Any refusal inside is about this part of the input."""
    try:
        yield
    except InputError as error:
        error.at(*place)
        raise


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as `claims[0].labels[1].verdict: why`."""
    fault = error.errors(include_url=False)[0]
    return f"{path}: {why(fault)}" if (path := path_to(fault["loc"])) else why(fault)


def path_to(place: Iterable[str | int]) -> str:
    return "".join(f"[{one}]" if isinstance(one, int) else f".{one}" for one in place).lstrip(".")


def why(fault: Mapping[str, Any]) -> str:
    message = fault["msg"].removeprefix("Value error, ")
    is_a_choice = fault["type"] in ("enum", "literal_error") and "input" in fault
    return f"{message}, not {str(fault['input'])[:40]!r}" if is_a_choice else message
