"""A run that scores rows at the server."""

from typing import Self

from evalapp_client.connection import Connection, Json
from evalapp_client.errors import NotFinished
from evalapp_client.progress import Progress
from evalapp_client.waiting import Pauses

_UNDER_WAY = ("preparing", "running")


class Run:
    """It goes on at the server whether or not anyone waits for it."""

    def __init__(
        self, connection: Connection, dataset_path: str, details: Json, shows_progress: bool
    ) -> None:
        self._connection = connection
        self._path = f"{dataset_path}/runs/{details['run']}"
        self._shows_progress = shows_progress
        self.id: int = details["run"]
        self.details = details
        """All that the API said of the run when it was last asked."""

    @property
    def state(self) -> str:
        """`running`, `paused`, `stopped` or `finished`."""
        return str(self.details["state"])

    @property
    def outcomes(self) -> dict[str, int]:
        """How many scores ended in each way. Only those under `scored` have a value."""
        return dict(self.details["outcomes"])

    def refresh(self) -> Self:
        self.details = self._connection.get(self._path)
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Returns once the run has finished. Raises NotFinished if it is paused or stopped."""
        pauses = Pauses(timeout)
        with Progress(self._shows_progress) as progress:
            while self.refresh().state in _UNDER_WAY:
                progress.show(self._status())
                pauses.take(self._status())
            if self.state != "finished":
                raise NotFinished(f"{self._status()} {self.details['reason'] or ''}".strip())
            progress.show(" ".join([self._status(), *self.details["warnings"]]))
        return self

    def stop(self) -> Self:
        self.details = self._connection.post(f"{self._path}/stop", {}, can_repeat=False)
        return self

    def resume(self, **limits: float | None) -> Self:
        """Goes on with a paused or stopped run, with any new `max_cost` or `concurrency`."""
        self.details = self._connection.post(f"{self._path}/resume", limits, can_repeat=False)
        return self

    def _status(self) -> str:
        done = f"{self.details['done']:,} of {self.details['jobs']:,} done"
        counts = [f"{count:,} {outcome}" for outcome, count in self.outcomes.items()]
        summary = f"Run {self.id} is {self.state}: {', '.join([done, *counts])}."
        return " ".join([summary, *self.details["waits"]])

    def __repr__(self) -> str:
        return f"<{self._status()}>"
