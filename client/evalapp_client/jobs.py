"""Has a worker make a report or an export, and waits for it."""

from evalapp_client.connection import Connection, Json
from evalapp_client.errors import ApiError, NotFinished
from evalapp_client.progress import Progress
from evalapp_client.waiting import Pauses

_STARTS = 3
_GONE = 404


def result_of_job(
    connection: Connection,
    jobs_path: str,
    kind: str,
    parameters: Json,
    pauses: Pauses,
    progress: Progress,
) -> bytes:
    """Starts the job again if it is gone, since a job that was handed out again may soon expire."""
    starts = 0
    while True:
        starts += 1
        job = connection.post(f"{jobs_path}/{kind}", parameters, can_repeat=True)
        try:
            return _wait_and_fetch(connection, f"{jobs_path}/{job['id']}", job, pauses, progress)
        except ApiError as error:
            if error.status != _GONE or starts == _STARTS:
                raise


def _wait_and_fetch(
    connection: Connection, path: str, job: Json, pauses: Pauses, progress: Progress
) -> bytes:
    while job["state"] in ("queued", "working"):
        status = job["warning"] or f"The server is making the {job['kind']}."
        progress.show(status)
        pauses.take(status)
        job = connection.get(path)
    if job["state"] != "done":
        raise NotFinished(f"The {job['kind']} has failed. {job['error']}")
    # The result holds all that happened before this call. While people label, it is outdated as
    # soon as it is made, so to insist on a current one would never end.
    query = {"allow_outdated": True}
    return connection.send("GET", f"{path}/result", query=query, can_repeat=True).content
