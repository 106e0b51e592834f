"""The operations with which a lead or an admin runs a project, each with a request that works.

Many of them change what the others would find, so each is tried in a transaction of its own.
"""

from collections.abc import Callable
from typing import NamedTuple


class Call(NamedTuple):
    body: dict | Callable[[dict], dict] | None = None  # A function gets the ids of the scene.
    status: int = 200
    again: int | None = None  # the status of a second, equal request, if that is another one
    role: str = "lead"
    even_archived: bool = False
    shows_scores: bool = False


def for_admins(*arguments, **keywords):
    return Call(*arguments, **keywords, role="admin")


def _new_judge(ids):
    return {"name": "new", "base_url": ids["url"], "model": "m", "api_key": "sk-never-shown"}


def _decision(ids):
    return {"claim": ids["claim"], "verdict": "unsupported", "reason": "No chunk says so."}


CALLS = {
    "start_report_job": Call({}, 202, even_archived=True),
    "start_agreement_job": Call({}, 202, even_archived=True),
    "start_export_job": Call({"format": "jsonl"}, 202, even_archived=True),
    "get_job": Call(),
    "get_job_result": Call(shows_scores=True),
    "delete_job": Call(status=204, again=404, even_archived=True),
    "archive_dataset": Call(even_archived=True),
    "reopen_dataset": Call(even_archived=True),
    "delete_dataset": Call({"name": "support"}, 204, again=404, even_archived=True),
    "list_imports": Call(),
    "get_import": Call(),
    "undo_import": Call({"force": True}),
    "get_sampling": Call(),
    "change_sampling": Call({"rate": 0.2, "judge": "mock", "specs": ["ragas.faithfulness"]}),
    "remove_sampling": Call(),
    "list_disputes": Call(),
    "list_row_items": Call(),
    "decide_item": Call(_decision),
    "revise_claims": Call({"claims": ["Every project has a daily limit."]}),
    "act_on_rows": Call({"action": "exclude", "filters": {"q": "q1"}, "text": "Broken."}),
    "list_differences": Call(shows_scores=True),
    "review_difference": Call(
        lambda ids: {"difference": ids["difference"], "right": "oracle"}, shows_scores=True
    ),
    "label_disagreements_first": Call({}),
    "retry_score": Call(status=201),
    "list_prompts": Call(),
    "save_prompts": Call({"texts": {"generate_claims": "List {{ actual_output }}"}}),
    "take_prompts": Call(lambda ids: {"dataset_id": ids["other_dataset"], "version": 1}),
    "get_drafting": Call(),
    "change_drafting": Call({"prompt": "Split it."}),
    "start_drafting": Call({"judge": "mock"}, 201),
    "get_threshold": Call(),
    "save_threshold": Call({"threshold": 0.6}),
    "get_bad_answer": Call(),
    "change_bad_answer": Call({"kind": "under", "bar": 0.8}),
    "start_repeats": Call(lambda ids: {"pins": [ids["pin"]], "rows": 1}, 201),
    "start_control_rows": Call(lambda ids: {"pins": [ids["pin"]]}, 201),
    "start_recalibration": Call({"judge": "second"}, 201),
    "get_recalibration": Call(),
    "list_members": Call(),
    "add_member": Call({"name": "carol"}, 201, again=200, even_archived=True),
    "invite_member": Call(even_archived=True),
    "remove_member": Call(status=204, again=404, even_archived=True),
    "list_dataset_log": Call(),
    "list_question_sets": Call(),
    "start_question_set": Call({"name": "Q", "documents": "It is 12.", "judge": "mock"}, 201),
    "get_question_set": Call(),
    "stop_question_set": Call(),
    "resume_question_set": Call(),
    "review_question": Call({"accepted": True}),
    "delete_question_set": Call(status=204, again=404),
    "add_judge": for_admins(_new_judge, 201, again=200),
    "get_judge": for_admins(),
    "change_judge": for_admins({"timeout": 5, "api_key": "sk-never-shown", "retired": True}),
    "start_judge_test": for_admins(status=202),
    "get_judge_test": for_admins(),
    "get_currency": for_admins(),
    "change_currency": for_admins({"currency": "EUR"}),
    "list_audit_log": for_admins(),
}
