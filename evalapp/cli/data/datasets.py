"""Looking after datasets, and the audit log."""

from argparse import Namespace

from django.db import transaction

from evalapp.cli.data.masking import add_patterns
from evalapp.cli.shared.common import (
    Commands,
    add,
    add_json,
    between,
    console,
    group,
    print_json,
    table,
)
from evalapp.files import archiving
from evalapp.files.imports.empty_dataset import make_dataset
from labeling.accounts.people import user_named
from labeling.audit.models import Entry
from labeling.datasets.access import dataset_named
from labeling.datasets.members import add_member
from labeling.datasets.models import Dataset, Row


def add_commands(commands: Commands) -> None:
    actions = group(commands, "dataset", "Make, list, archive and delete datasets.")
    parser = add(actions, "add", dataset_add)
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
    add_json(add(actions, "list", dataset_list))
    add(actions, "archive", dataset_archive).add_argument("dataset")
    add(actions, "reopen", dataset_reopen).add_argument("dataset")
    parser = add(actions, "delete", dataset_delete)
    parser.add_argument("dataset")
    parser.add_argument("--confirm", required=True, metavar="NAME", help="its name, once more")

    parser = add(commands, "audit", audit)
    parser.add_argument("--dataset", metavar="D", help="also one that has been deleted")
    parser.add_argument("--kind", choices=Entry.Kind.values)
    parser.add_argument("--last", type=between(1, 10**9), default=100, metavar="N")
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
    rows = {one: Row.objects.of(one).count() for one in Dataset.objects.order_by("name")}
    if options.json:
        found = [
            {"id": one.pk, "name": one.name, "rows": count, "archived": bool(one.archived)}
            for one, count in rows.items()
        ]
        return print_json({"datasets": found})
    listed = table("Id", "Name", "Rows", "")
    for one, count in rows.items():
        listed.add_row(str(one.pk), one.name, f"{count:,}", "archived" * bool(one.archived))
    return console().print(listed)


def dataset_archive(options: Namespace) -> None:
    """Stop a dataset's runs, and keep it from any change."""
    archiving.archive(dataset := dataset_named(options.dataset))
    print(f"{dataset} is archived.")


def dataset_reopen(options: Namespace) -> None:
    """Let an archived dataset change again."""
    archiving.reopen(dataset := dataset_named(options.dataset))
    print(f"{dataset} is open.")


def dataset_delete(options: Namespace) -> None:
    """Delete a dataset with its rows, labels and scores, for good."""
    held = archiving.holdings(dataset := dataset_named(options.dataset))
    archiving.delete(dataset, options.confirm)
    print(f"Deleted {dataset}, with {held}.")


def audit(options: Namespace) -> None:
    """Show who decided, granted, exported or deleted what, the latest first."""
    if options.dataset and not Entry.objects.filter(dataset_name=options.dataset).exists():
        dataset_named(options.dataset)  # a deleted one is known only by its entries
    given = {"dataset_name": options.dataset, "kind": options.kind}
    entries = Entry.objects.filter(**{name: value for name, value in given.items() if value})
    found = [
        {"time": one.time.isoformat(timespec="seconds"), "actor": one.actor, "kind": one.kind}
        | {"dataset": one.dataset_name, "text": one.text}
        for one in entries[: options.last]
    ]
    if options.json:
        return print_json({"entries": found})
    listed = table("Time", "Who", "Kind", "Dataset", "What")
    for one in found:
        listed.add_row(*one.values())
    return console().print(listed)
