"""A page that takes a POST fails here until it has an API route, or a reason to have none."""

import dis
import inspect

from django.urls import URLResolver, get_resolver

from tests.api.test_access import operations

# For each page, the operations that do what its forms do.
ROUTES = {
    "act": "act_on_rows",
    "align": "start_alignment estimate_alignment",
    "align_use": "use_alignment",
    "archive": "archive_dataset reopen_dataset delete_dataset",
    "compare_aims": "change_aims",
    "compare_bad_answer": "change_bad_answer",
    "compare_decide": "review_difference",
    "compare_declines": "change_declines",
    "compare_delete_snapshot": "remove_snapshot",
    "compare_hide": "change_pin_settings",
    "compare_pair": "change_pin_settings",
    "compare_pin_setting": "change_pin_settings",
    "compare_save": "save_threshold",
    "compare_snapshots": "create_snapshot",
    "compare_start_controls": "start_repeats start_control_rows",
    "compare_start_rerun": "start_recalibration",
    "copy_prompts": "take_prompts",
    "decide": "decide_item",
    "decision_sign": "sign_decision",
    "drafting": "change_drafting start_drafting",
    "estimate": "estimate_run",
    "flag": "flag_row",
    "home": "add_dataset",
    "judge": "change_judge start_judge_test",
    "judges": "add_judge change_currency",
    "kind_names": "rename_kind merge_kind split_kind",
    "label_first": "label_disagreements_first",
    "new_link": "invite_member",
    "own_question": "edit_own_question",
    "own_questions": "add_own_question",
    "production_sampling": "change_sampling remove_sampling",
    "production_traces": "change_masking",
    "prompts": "save_prompts",
    "question_set": "review_question stop_question_set resume_question_set delete_question_set",
    "question_sets": "start_question_set",
    "remove_member": "remove_member",
    "restore_own_question": "restore_own_question",
    "resume_run": "resume_run",
    "retire_own_question": "retire_own_question",
    "retry_run": "retry_run",
    "retry_score": "retry_score",
    "revise": "revise_claims",
    "runs": "start_run",
    "settings": "change_settings",
    "skip": "skip_row",
    "stop_run": "stop_run",
    "submit": "submit_labels",
    "suggest": "suggest_evidence",
    "team": "add_member",
    "undo_import": "undo_import",
}
REASONS = {
    "It signs a browser in or out, and a program has a token.": """
        sign_in sign_in_link invitation_link sign_out password sign_on sign_on_connect""",
    "A token that could make or revoke tokens would outlive its own revocation.": """
        tokens revoke_token""",
    "A token that leaked must not be able to take over an account.": "people change_person",
    "It reads a file. A program posts the rows and labels themselves, with add_rows.": """
        upload upload_page import_labels""",
    "It serves a person at the labelling page, and stores no label.": "draft practice",
    "It is no page. Programs send it traces, with a token.": """
        export_traces export_logs export_langfuse_traces""",
}


def page_routes(patterns):
    for route in patterns:
        if not isinstance(route, URLResolver):
            yield route
        elif route.namespace != "api":
            yield from page_routes(route.url_patterns)


def takes_a_post(view):
    """Whether the view, or a function of its module that it calls, speaks of POST."""
    if hasattr(view, "view_class"):
        return hasattr(view.view_class, "post")
    functions = [inspect.unwrap(view)]
    for function in functions:
        loads = (step for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL")
        named = (function.__globals__.get(step.argval) for step in loads)
        functions += [
            called
            for called in map(inspect.unwrap, filter(inspect.isfunction, named))
            if called.__module__ == function.__module__ and called not in functions
        ]
    return any("POST" in inspect.getsource(function) for function in functions)


def test_each_page_that_takes_a_post_has_a_route_or_a_reason():
    routes = list(page_routes(get_resolver().url_patterns))
    posted_to = {route.name for route in routes if takes_a_post(route.callback)}
    excused = {name for names in REASONS.values() for name in names.split()}
    assert posted_to - excused == set(ROUTES)


def test_each_of_those_routes_exists_and_is_no_get():
    changing = {name for name, method, _ in operations() if method != "GET"}
    assert {name for names in ROUTES.values() for name in names.split()} <= changing
