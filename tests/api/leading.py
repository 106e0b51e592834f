"""The operations with which a lead or an admin runs a project, each with a request that works.

Many of them change what the others would find, so each is tried in a transaction of its own.
"""

from typing import NamedTuple


class Call(NamedTuple):
    body: dict | None = None
    status: int = 200
    role: str = "lead"
    even_archived: bool = False
    shows_scores: bool = False


CALLS = {
    "start_report_job": Call({}, 202, even_archived=True),
    "start_agreement_job": Call({}, 202, even_archived=True),
    "start_export_job": Call({"format": "jsonl"}, 202, even_archived=True),
    "get_job": Call(),
    "get_job_result": Call(shows_scores=True),
    "delete_job": Call(status=204, even_archived=True),
}
