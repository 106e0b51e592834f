"""The exceptions that the client raises. All of them are an `EvalappError`."""

from collections.abc import Sequence
from typing import NamedTuple


class Fault(NamedTuple):
    """One thing that is wrong with a request."""

    message: str
    field: str | None = None
    row: int | None = None
    """The row's place in what was pushed, counted from 0, as for `rows[3]` or `frame.iloc[3]`."""

    def __str__(self) -> str:
        row = None if self.row is None else f"rows[{self.row}]"
        place = ".".join(filter(None, [row, self.field]))
        return f"{place}: {self.message}" if place else self.message


class EvalappError(Exception):
    """Something that was asked of evalapp has not worked."""


class Unreachable(EvalappError):
    """No reply came from the server, even after several tries."""


class ApiError(EvalappError):
    """The server has refused a request."""

    def __init__(self, status: int, faults: Sequence[Fault]) -> None:
        super().__init__(status, faults)
        self.status = status
        self.faults = list(faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class PushError(EvalappError):
    """A push has stopped. The first `stored` rows are stored, and it is safe to push all again."""

    def __init__(self, faults: Sequence[Fault], stored: int = 0, in_doubt: int = 0) -> None:
        super().__init__(faults, stored, in_doubt)
        self.faults = list(faults)
        self.row = faults[0].row
        self.field = faults[0].field
        self.stored = stored
        self.in_doubt = in_doubt
        """How many further rows were sent without a reply, and so may be stored too."""

    def __str__(self) -> str:
        return "\n".join([*map(str, self.faults), self._what_is_stored()])

    def _what_is_stored(self) -> str:
        if not (self.stored or self.in_doubt):
            return "Nothing was stored."
        sentences = [f"rows[:{self.stored}] are stored."] if self.stored else []
        if self.in_doubt:
            end = self.stored + self.in_doubt
            sentences.append(f"It is not known whether rows[{self.stored}:{end}] are stored.")
        return " ".join([*sentences, "Push all rows again: none will be stored twice."])


class NotFinished(EvalappError):
    """A run was paused or stopped, or the server could not make a report or an export."""


class WaitTimeout(EvalappError, TimeoutError):
    """The time to wait is over. The work goes on at the server."""
