"""The `dataset` commands, and `audit`, which shows the audit log."""

from argparse import Namespace

from django.db import transaction

from evalapp.cli.data.masking import add_patterns
from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    console,
    integer_between,
    print_json,
    table,
)
from evalapp.files import archiving
from evalapp.files.imports.empty_dataset import make_dataset
from labeling.accounts.people import user_named
from labeling.annotation.leading.actions import label_again
from labeling.audit.log import COMMAND_LINE
from labeling.audit.models import Entry
from labeling.datasets.access import dataset_named
from labeling.datasets.members import add_member
from labeling.datasets.models import Dataset, Row
from labeling.text.plurals import counted


def add_commands(commands: Commands) -> None:
    actions = add_command_group(commands, "dataset", "Make, list, archive and delete datasets.")
    parser = add_command(actions, "add", dataset_add)
    parser.add_argument("dataset")
    parser.add_argument(
        "--member",
        action="append",
        default=[],
        metavar="USER",
        help="such as the lead whose token sends its traces",
    )
    add_patterns(parser)
    add_json(parser)
    add_json(add_command(actions, "list", dataset_list))
    add_command(actions, "archive", dataset_archive).add_argument("dataset")
    add_command(actions, "reopen", dataset_reopen).add_argument("dataset")
    parser = add_command(actions, "label-again", dataset_label_again)
    parser.add_argument("dataset")
    add_json(parser)
    parser = add_command(actions, "delete", dataset_delete)
    parser.add_argument("dataset")
    parser.add_argument("--confirm", required=True, metavar="NAME", help="its name, once more")

    parser = add_command(commands, "audit", audit)
    parser.add_argument("--dataset", metavar="D", help="also one that has been deleted")
    parser.add_argument("--kind", choices=Entry.Kind.values)
    parser.add_argument("--last", type=integer_between(1, 10**9), default=100, metavar="N")
    add_json(parser)


def dataset_add(options: Namespace) -> None:
    """Make an empty dataset, with its masking patterns in place before the first trace."""
    with transaction.atomic():
        dataset, is_new = make_dataset(None, options.dataset, options.pattern)
        for name in options.member:
            add_member(dataset, user_named(name))
    if options.json:
        print_json({"id": dataset.pk, "name": dataset.name, "new": is_new})
    else:
        print(f"Made {dataset}." if is_new else f"{dataset} exists already.")


def dataset_list(options: Namespace) -> None:
    """List the datasets."""
    datasets = [
        {
            "id": dataset.pk,
            "name": dataset.name,
            "rows": Row.objects.of(dataset).count(),
            "archived": bool(dataset.archived),
        }
        for dataset in Dataset.objects.order_by("name")
    ]
    if options.json:
        print_json({"datasets": datasets})
        return
    listed = table("Id", "Name", "Rows", "")
    for dataset in datasets:
        state = "archived" if dataset["archived"] else ""
        listed.add_row(str(dataset["id"]), str(dataset["name"]), f"{dataset['rows']:,}", state)
    console().print(listed)


def dataset_label_again(options: Namespace) -> None:
    """Queue again the rows that were labelled without the results of their tools."""
    dataset = dataset_named(options.dataset)
    row_ids = list(Row.objects.of(dataset).filter(chunks_only=True).values_list("pk", flat=True))
    queued = label_again(dataset, COMMAND_LINE, row_ids)
    rated = len(row_ids) - queued
    if options.json:
        print_json({"queued": queued, "kept_for_their_ratings": rated})
        return
    print(f"Back in the queue, with the results of tools as sources: {counted(queued, 'row')}.")
    if rated:
        print(f"Left as they are, since they have imported ratings: {counted(rated, 'row')}.")


def dataset_archive(options: Namespace) -> None:
    """Stop a dataset's runs, and keep it from any change."""
    dataset = dataset_named(options.dataset)
    archiving.archive(dataset)
    print(f"{dataset} is archived.")


def dataset_reopen(options: Namespace) -> None:
    """Let an archived dataset change again."""
    dataset = dataset_named(options.dataset)
    archiving.reopen(dataset)
    print(f"{dataset} is open.")


def dataset_delete(options: Namespace) -> None:
    """Delete a dataset with its rows, labels and scores, for good."""
    dataset = dataset_named(options.dataset)
    held = archiving.describe_contents(dataset)
    archiving.delete(dataset, options.confirm)
    print(f"Deleted {dataset}, with {held}.")


def audit(options: Namespace) -> None:
    """Show who decided, granted, exported or deleted what, the latest first."""
    entries = Entry.objects.all()
    if options.dataset:
        entries = entries.filter(dataset_name=options.dataset)
        if not entries.exists():  # A deleted dataset is known only by its entries.
            dataset_named(options.dataset)  # This refuses an unknown name.
    if options.kind:
        entries = entries.filter(kind=options.kind)
    lines = [
        {
            "time": entry.time.isoformat(timespec="seconds"),
            "actor": entry.actor,
            "kind": entry.kind,
            "dataset": entry.dataset_name,
            "text": entry.text,
        }
        for entry in entries[: options.last]
    ]
    if options.json:
        print_json({"entries": lines})
        return
    listed = table("Time", "Who", "Kind", "Dataset", "What")
    for line in lines:
        listed.add_row(*line.values())
    console().print(listed)
