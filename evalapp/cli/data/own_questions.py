"""The `question` commands."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from pydantic_core import to_jsonable_python

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    print_json,
    print_to_stderr,
)
from evalapp.cli.shared.findings import print_table, say
from evalapp.cli.shared.scope import add_snapshot
from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.own_questions import changing
from evalapp.own_questions.describing import describe_standing, detail_of, list_questions
from evalapp.snapshots.reading import as_of
from labeling.datasets.access import dataset_named
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.own_questions import OwnQuestion, Per, Scale, YesNo

_VERSION_FLAGS = ("text", "guidelines", "scale", "per", "good")


def add_commands(commands: Commands) -> None:
    group = add_command_group(commands, "question", "Ask annotators a question of your own.")
    parser = _add_change(group, "add", question_add)
    _add_version_flags(parser, is_new=True)

    parser = add_command(group, "list", question_list)
    parser.add_argument("dataset")
    add_snapshot(parser)
    add_json(parser)

    parser = _add_change(group, "edit", question_edit)
    _add_version_flags(parser, is_new=False)
    about = "only the words are mended, so keep the version and its labels"
    parser.add_argument("--same-meaning", action="store_true", help=about)

    _add_change(group, "judge", question_judge)
    _add_change(group, "retire", question_retire)

    parser = _add_change(group, "restore", question_restore)
    about = "go back to this version, whose labels then count again"
    parser.add_argument("--version", type=int, metavar="N", help=about)


def _add_change(group: Commands, name: str, command: Callable[[Namespace], None]) -> ArgumentParser:
    parser = add_command(group, name, command)
    parser.add_argument("dataset")
    parser.add_argument("key", help="the question's short name, such as citations_right")
    add_json(parser)
    return parser


def _add_version_flags(parser: ArgumentParser, *, is_new: bool) -> None:
    flag = parser.add_argument
    flag("--text", required=is_new, help='such as "Is every citation right?"')
    flag("--guidelines", metavar="TEXT", help="how to decide the hard cases")
    flag("--scale", choices=list(map(str, Scale)), help="at first yes-no")
    flag("--per", choices=list(map(str, Per)), help="what it is asked of; at first each row")
    flag("--good", choices=list(map(str, YesNo)), help="of yes and no; at first yes")


def question_add(options: Namespace) -> None:
    """Add a question. Rows that are labelled already return to the queue for it."""
    dataset = dataset_named(options.dataset)
    _report(options, dataset, changing.add_question(dataset, options.key, **_given(options)))


def question_list(options: Namespace) -> None:
    """List a dataset's own questions, with their versions."""
    with as_of(dataset_named(options.dataset), options.snapshot) as dataset:
        questions = list_questions(dataset)
    if options.json:
        print_json({"questions": to_jsonable_python(questions)})
        return
    if not questions:
        say(f"{dataset} has no question of its own. Add one with `evalapp question add`.")
    rows = []
    for question in questions:
        for version in question.versions:
            about = (question.key, str(version.version), question.state_of(version), version.text)
            rows.append((*about, version.form_in_words, f"{version.labelled_rows:,}"))
    print_table(("Key", "Version", "State", "Question", "Answers", "Labelled rows"), rows)


def question_edit(options: Namespace) -> None:
    """Change a question. That makes a new version, and the old labels stay with the old one."""
    dataset = dataset_named(options.dataset)
    if not (given := _given(options)):
        raise InputError(f"Say what changes: --{', --'.join(_VERSION_FLAGS)}.")
    edited = changing.edit_question(
        dataset, options.key, same_meaning=options.same_meaning, seen_version=None, **given
    )
    _report(options, dataset, edited)


def question_judge(options: Namespace) -> None:
    """Draft a GEval that answers a question, and print its spec. Nothing is run."""
    dataset = dataset_named(options.dataset)
    draft = draft_judge(dataset.catalogue, changing.question_in(dataset, options.key))
    if options.json:
        print_json(draft.as_json())
        return
    for number, step in enumerate(draft.steps, 1):
        print_to_stderr(f"{number}. {step}")
    if draft.rubric:
        print_to_stderr(f"The rubric: {', '.join(draft.rubric)}")
    print_to_stderr(f"Run it with `evalapp run --question {draft.question.key}`. Its spec:")
    print(draft.spec)


def question_retire(options: Namespace) -> None:
    """Stop asking a question. Its labels and its oracle stay."""
    dataset = dataset_named(options.dataset)
    _report(options, dataset, changing.retire_question(dataset, options.key))


def question_restore(options: Namespace) -> None:
    """Ask a retired question again, or go back to another version of a question."""
    dataset = dataset_named(options.dataset)
    _report(options, dataset, changing.restore_question(dataset, options.key, options.version))


def _given(options: Namespace) -> dict[str, str]:
    values = {name: getattr(options, name) for name in _VERSION_FLAGS}
    return {name: value for name, value in values.items() if value is not None}


def _report(options: Namespace, dataset: Dataset, question: OwnQuestion) -> None:
    if options.json:
        print_json(to_jsonable_python(detail_of(dataset, question)))
    else:
        say(describe_standing(dataset, question))
