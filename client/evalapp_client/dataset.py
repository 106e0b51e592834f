"""What a lead's program can do with one dataset."""

import json
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from evalapp_client import reading
from evalapp_client.connection import Connection, Json
from evalapp_client.errors import EvalappError
from evalapp_client.jobs import result_of_job
from evalapp_client.progress import Progress
from evalapp_client.pushing import BATCH_BYTES, BATCH_ROWS, Push, Pushed
from evalapp_client.records import Records
from evalapp_client.runs import Run
from evalapp_client.waiting import Pauses

_JOB_TIMEOUT = 1800  # seconds


class Dataset:
    """Get one from `Client.dataset`."""

    def __init__(self, connection: Connection, id: int, name: str, shows_progress: bool) -> None:
        self._connection = connection
        self._path = f"datasets/{id}"
        self._shows_progress = shows_progress
        self.id = id
        self.name = name
        self.url = f"{connection.url}/d/{id}/"
        """The dataset's Home, for a browser."""

    def push(
        self,
        rows: object,
        rag_version: str | None = None,
        *,
        map: Mapping[str, str | Sequence[str]] | None = None,
        roles: Mapping[str, Literal["score", "tag", "ignore"]] | None = None,
        mask: bool = False,
        picked: bool = False,
        model_labelled: bool = False,
        batch_rows: int = BATCH_ROWS,
        batch_bytes: int = BATCH_BYTES,
    ) -> Pushed:
        """Adds rows with their scores. Pushing the same rows again adds nothing.

        `rows` are dicts, a DataFrame, Ragas's dataset or result, or DeepEval's test cases, dataset
        or result. All are checked before any is stored, and a PushError names the bad ones.

        `map` names the columns that evalapp does not know, as in `{"answer": "Bot reply"}`.
        `roles` says how to read other columns, as in `{"latency": "tag"}`.
        """
        how_to_read: Json = {
            "rag_version": rag_version or "",
            "map": dict(map or {}),
            "roles": dict(roles or {}),
            "mask": mask,
        }
        how_to_store = {"picked": picked, "model_labelled": model_labelled}
        with Progress(self._shows_progress) as progress:
            push = Push(self._connection, f"{self._path}/rows", how_to_read, progress)
            pushed = push.send(rows, how_to_store, batch_rows, batch_bytes)
            progress.show("\n".join([f"{self.name}: {pushed}", *pushed.warnings]))
        return pushed

    def run(self, judge: str, metrics: str | Sequence[str], **options: Any) -> Run:
        """Starts to score the rows, and returns at once. Stored scores are reused.

        The options are those of the API, such as `rag_version`, `sample`, `labelled`, `max_cost`.
        """
        specs = [metrics] if isinstance(metrics, str) else list(metrics)
        body = {name: value for name, value in options.items() if value is not None}
        body |= {"judge": judge, "metrics": specs}
        if "sample" in body:
            body["sample"] = str(body["sample"])
        # A second start gives the same run or reuses its scores, but a fresh one pays again.
        can_repeat = not body.get("fresh")
        details = self._connection.post(f"{self._path}/runs", body, can_repeat=can_repeat)
        return Run(self._connection, self._path, details, self._shows_progress)

    def labels(self, **filters: Any) -> Records:
        """A dict for each claim, with its row's `id`, the `claim` and its `verdict`.

        The verdict is None until the labels settle it. Excluded rows are left out. The filters
        are those of the Rows page, such as `rag_version="v4"` or `tag="lang=en"`.
        """
        return reading.labels_in(self._items("rows", filters))

    def rows(self, **filters: Any) -> Records:
        """A dict for each row, with its texts and, in `oracles`, the values that labels give it."""
        return reading.rows_in(self._items("rows", filters))

    def scores(self, **filters: Any) -> Records:
        """A dict for each row and pin, with the score that counts. A failed one has no `value`.

        The filters are such as `pin`, `outcome` and `rag_version`. Labels that the token's user
        gives these rows later are marked as not blind.
        """
        return reading.scores_in(self._items("scores", {"latest": True, "gold": False} | filters))

    def decision(
        self, oracle: str | None = None, *, timeout: float | None = _JOB_TIMEOUT, **scope: Any
    ) -> Json:
        """Which pin can gate a release, at which threshold, and how often it is wrong.

        Read `state` first: `use`, `more_labels` or `none_good_enough`. `oracle` names the labels
        to decide by, if not the first that the report has. The scope is such as `rag_version`.
        """
        report = self.report(timeout=timeout, **scope)
        for section in report["oracles"]:
            if oracle in (None, section["oracle"]):
                return {
                    **section["decision"],
                    "oracle": section["oracle"],
                    "oracle_kind": report["oracle"],
                    "warnings": report["warnings"],
                }
        names = ", ".join(section["oracle"] for section in report["oracles"]) or "none"
        raise EvalappError(f"The report has no decision for that oracle. It has: {names}.")

    def report(self, *, timeout: float | None = _JOB_TIMEOUT, **scope: Any) -> Json:
        """Every figure. It lists each row's score only with `rows=True`, so you can stay blind."""
        report: Json = json.loads(self._job("report", {"rows": False} | scope, timeout))
        return report

    def export(
        self,
        format: str,
        path: str | PathLike[str],
        *,
        timeout: float | None = _JOB_TIMEOUT,
        **options: Any,
    ) -> Path:
        """Saves the dataset in a format of `evalapp export`, such as `ragas` or `csv`."""
        Path(path).write_bytes(self._job("export", {"format": format} | options, timeout))
        return Path(path)

    def request(self, method: str, path: str, body: Json | None = None, /, **query: Any) -> Any:
        """Calls any route of this dataset, such as `request("GET", "aims")`, and gives its JSON."""
        return self._connection.request(
            method, f"{self._path}/{path.strip('/')}".rstrip("/"), body, query
        )

    def _items(self, subject: str, filters: Json) -> Iterator[Json]:
        for page in self._connection.pages(f"{self._path}/{subject}", filters):
            yield from page["items"]

    def _job(self, kind: str, parameters: Json, timeout: float | None) -> bytes:
        given = {name: value for name, value in parameters.items() if value is not None}
        with Progress(self._shows_progress) as progress:
            path = f"{self._path}/jobs"
            return result_of_job(self._connection, path, kind, given, Pauses(timeout), progress)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r} at {self.url}>"
